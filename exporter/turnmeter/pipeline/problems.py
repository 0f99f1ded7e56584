"""What went wrong with exports that senders made, for the log, a counter and the doctor.

Many exporters never show a reply. The problems gather in memory, since the ledger may be one of them, and
since a stranger's refused request must not cost a write.
"""

import logging
import threading
from collections import Counter

import msgspec

from turnmeter.ledger import exports, properties
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.sql import to_json
from turnmeter.model.times import DAY, Clock
from turnmeter.telemetry.metrics import REFUSAL_REASONS, REFUSED_EXPORTS

log = logging.getLogger(__name__)
_PROPERTY = "intake_problems"
_MOST = 20
_SHOWN_FOR = 7 * DAY
Seen = dict[str, tuple[int, float]]  # By its text, how often a problem was met, and when it last was.


def recent_problems(tx: Transaction, now: float) -> Seen:
    stored = msgspec.json.decode(properties.get(tx, _PROPERTY) or "{}", type=Seen)
    return {text: seen for text, seen in stored.items() if now - seen[1] < _SHOWN_FOR}


class IntakeProblems:
    def __init__(self, ledger: Ledger, clock: Clock) -> None:
        self._ledger, self._clock, self._lock = ledger, clock, threading.Lock()
        self._texts, self._refused = Counter[str](), Counter(dict.fromkeys(REFUSAL_REASONS.values(), 0))

    def refused(self, status: int, text: str) -> None:
        """A whole export was refused, with this HTTP status or its like in gRPC."""
        with self._lock:
            self._refused[REFUSAL_REASONS.get(status, "unreadable")] += 1
        self.add(f"An export was refused. {text}")

    def add(self, text: str, count: int = 1) -> None:
        with self._lock:
            if text not in self._texts:
                log.warning("%s", text)
            if text in self._texts or len(self._texts) < _MOST:
                self._texts[text] += count

    def save(self) -> None:
        """Blocks. Its first call starts the counters at zero."""
        with self._lock:
            texts, refused = self._texts.copy(), self._refused.copy()
        if not (texts or refused):
            return
        now = self._clock()
        with self._ledger.write(_PROPERTY) as tx:
            seen = recent_problems(tx, now)
            for text, count in texts.items():
                seen[text] = seen.pop(text, (0, 0))[0] + count, now
            properties.put(tx, _PROPERTY, to_json(dict(list(seen.items())[-_MOST:])))
            for reason, count in refused.items():
                exports.add_to_series(tx, {(REFUSED_EXPORTS.name, (reason,)): {0: count}}, now)
        with self._lock:
            self._texts, self._refused = self._texts - texts, self._refused - refused
