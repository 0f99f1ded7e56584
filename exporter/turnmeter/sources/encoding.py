"""Downloads tiktoken's encoding into its cache. Nothing else in Turnmeter does, and only on request."""

import hashlib
import tempfile
import time
from pathlib import Path

import httpx

from turnmeter.errors import UserError
from turnmeter.outbound import USER_AGENT, describe
from turnmeter.sources.tokenizer import ENCODING_SHA256, ENCODING_URL, encoding_is_cached, encoding_path

_MAX_BYTES = 8 * 2**20  # The file has 3.6 MB.


def fetch_encoding(url: str = ENCODING_URL, timeout: float = 30) -> Path:
    """Returns the file's path. A sound file that is already there is left alone."""
    path = encoding_path()
    if path is None:
        raise UserError("TIKTOKEN_CACHE_DIR is empty, which turns tiktoken's cache off. Set it to a folder.")
    if encoding_is_cached():
        return path
    try:
        _save(path, _download(url, timeout))
    except ValueError as problem:
        raise UserError(
            f"Cannot fetch the encoding: {problem}. Try again, or download {ENCODING_URL} "
            f"elsewhere and save it as {path}."
        ) from None
    except OSError as error:
        raise UserError(
            f"Cannot write the encoding to {path.parent}: {error.strerror}. "
            "Set TIKTOKEN_CACHE_DIR to a folder that Turnmeter may write to."
        ) from None
    return path


def _download(url: str, timeout: float) -> bytes:
    deadline = time.monotonic() + timeout  # httpx times each read, so a trickle would never end.
    content = bytearray()
    try:
        with httpx.stream("GET", url, timeout=timeout, headers={"User-Agent": USER_AGENT}) as response:
            if response.status_code != 200:
                raise ValueError(f"the server answered {response.status_code}")
            for chunk in response.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(content) > _MAX_BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise ValueError(describe(error)) from None
    if hashlib.sha256(content).hexdigest() != ENCODING_SHA256:
        raise ValueError("what arrived has the wrong checksum")
    return bytes(content)


def _save(path: Path, content: bytes) -> None:
    """In one step, so that a running service never reads half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        draft.replace(path)
