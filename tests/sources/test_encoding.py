import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.programs import tool
from turnmeter.errors import UserError
from turnmeter.sources.encoding import fetch_encoding
from turnmeter.sources.tokenizer import TokenCounter, encoding_path


@pytest.fixture
def url(tmp_path, monkeypatch):
    """A server whose paths name what it does, and an empty cache."""
    content = tool(f"tiktoken/{encoding_path().name}").read_bytes()
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/silent":
                done.wait()
                return
            self.send_response(404 if self.path == "/missing" else 200)
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(content if self.path == "/sound" else content[:1000])
                while self.path == "/trickle" and not done.wait(0.02):
                    self.wfile.write(b"x")
                while self.path == "/endless" and not done.is_set():
                    self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        done.set()
        server.shutdown()


def test_a_fetched_encoding_replaces_a_damaged_one_and_is_fetched_once(url):
    encoding_path().parent.mkdir()
    encoding_path().write_text("damaged")
    assert not TokenCounter().exact
    path = fetch_encoding(f"{url}/sound")
    assert TokenCounter().exact
    assert list(path.parent.iterdir()) == [path]
    assert fetch_encoding(f"{url}/missing") == path


@pytest.mark.parametrize(
    ("path", "timeout", "cause"),
    [
        ("missing", 30, "answered 404"),
        ("cut", 30, "wrong checksum"),
        ("endless", 30, "wrong checksum"),
        ("silent", 0.3, "did not answer in time"),
        ("trickle", 0.3, "did not answer in time"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(url, path, timeout, cause):
    with pytest.raises(UserError, match=cause):
        fetch_encoding(f"{url}/{path}", timeout)
    assert not encoding_path().parent.exists()


def test_a_cache_that_cannot_be_written_names_the_variable(url, monkeypatch):
    encoding_path().parent.write_text("a file, not a folder")
    with pytest.raises(UserError, match=r"Cannot write.*TIKTOKEN_CACHE_DIR"):
        fetch_encoding(f"{url}/sound")
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    with pytest.raises(UserError, match="TIKTOKEN_CACHE_DIR is empty"):
        fetch_encoding(f"{url}/sound")
