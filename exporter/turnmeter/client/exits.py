"""The ends of a process that `atexit` does not hear of: SIGTERM and `os._exit`."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn


class _Handler:
    """Stands before the application's own handler, or before the default, which ends the process."""

    def __init__(self, exits: "Exits") -> None:
        self._exits, self.previous = exits, signal.getsignal(signal.SIGTERM)

    def __call__(self, number: int, frame: Any) -> None:
        # If a later handler has called this one, then that handler decides whether the process ends.
        is_fatal = self.previous is signal.SIG_DFL and signal.getsignal(number) is self
        self._exits.is_ending = True
        self._exits.save(is_fatal)
        if is_fatal:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        elif callable(self.previous):
            self.previous(number, frame)


class Exits:
    def __init__(self, save: Callable[[bool], None]) -> None:
        """`save` sends what is waiting, and is told whether the process is sure to end."""
        self.save, self.is_ending = save, False
        self._exit, os._exit = os._exit, self._save_and_exit
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    def listen(self) -> bool:
        """False if the process could end without `save` being called first."""
        handler = signal.getsignal(signal.SIGTERM)
        if not isinstance(handler, _Handler) and handler is not signal.SIG_IGN:
            # Only the main thread can set a handler, and one that was set outside Python cannot be called.
            if handler is None or threading.current_thread() is not threading.main_thread():
                return False
            signal.signal(signal.SIGTERM, _Handler(self))
            processes = sys.modules.get("multiprocessing")
            is_worker = processes and processes.current_process().name != "MainProcess"
            if is_worker and handler is signal.SIG_DFL and os.name == "posix":
                self._watch_worker()
        return not self.is_ending

    def _forget(self) -> None:
        """A forked child that makes no request must end as promptly as if there were no client."""
        self.is_ending = False
        if isinstance(handler := signal.getsignal(signal.SIGTERM), _Handler):
            signal.signal(signal.SIGTERM, handler.previous)

    def _save_and_exit(self, status: int) -> NoReturn:
        try:
            self.save(True)
        finally:
            self._exit(status)

    def _watch_worker(self) -> None:
        """Python runs no handler while a worker waits in native code, and its pool would wait for ever."""
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        if (earlier := signal.set_wakeup_fd(writer)) != -1:
            signal.set_wakeup_fd(earlier)
        os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))

        def watch() -> None:
            while signal.SIGTERM not in os.read(reader, 64):
                pass
            time.sleep(0.2)
            if getattr(signal.getsignal(signal.SIGTERM), "previous", None) is signal.SIG_DFL:
                self._save_and_exit(128 + signal.SIGTERM)

        threading.Thread(target=watch, name="turnmeter", daemon=True).start()
