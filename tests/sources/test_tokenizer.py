import json
import random
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tiktoken

from tests.support.programs import tool
from turnmeter.sources import tokenizer
from turnmeter.sources.tokenizer import TokenCounter

_rng = random.Random(1)
_ROWS = [{"order_id": n, "customerName": "A B", "total": _rng.randint(1, 9999) / 100} for n in range(300)]
TEXTS = {
    "prose": "Your order left the warehouse on Monday, and should reach you within three working days. " * 99,
    "code": Path(json.decoder.__file__).read_text(),
    "rows": json.dumps(_ROWS),
    "compact": json.dumps(_ROWS, separators=(",", ":")),
    "indented": json.dumps(_ROWS, indent=2),
    "ids": json.dumps([str(uuid.UUID(int=_rng.getrandbits(128))) for _ in range(300)]),
    "chinese": "您的订单已经发货。预计三天内送达。如有问题请联系客服。" * 99,
    "escaped": json.dumps("您的订单已经发货。预计三天内送达。" * 99),
}


@pytest.fixture(scope="module")
def truth():
    tool("tiktoken")
    encoding = tiktoken.get_encoding("o200k_base")
    return lambda text: len(encoding.encode_ordinary(text))


@pytest.mark.parametrize("kind", TEXTS)
def test_counts_agree_with_tiktoken(kind, truth):
    counter = TokenCounter()
    assert (counter.exact, counter.name) == (True, "o200k_base")
    assert counter.count(TEXTS[kind]) == pytest.approx(truth(TEXTS[kind]), rel=0.002)


@pytest.mark.parametrize("kind", TEXTS)
def test_the_estimate_is_close(kind, truth):
    assert tokenizer.estimate(TEXTS[kind]) == pytest.approx(truth(TEXTS[kind]), rel=0.15)


def test_a_huge_text_is_measured_from_samples(truth):
    text = TEXTS["prose"] * 100 + TEXTS["rows"] * 100
    whole = 100 * (truth(TEXTS["prose"]) + truth(TEXTS["rows"]))
    assert TokenCounter().count(text) == pytest.approx(whole, rel=0.01)


@pytest.mark.parametrize("unit", ["a", " ", "\n", "!", "字", "\ud800", "<|endoftext|>"], ids=ascii)
def test_megabytes_of_one_unbroken_run_are_counted(unit):
    text = unit * 3_000_000
    assert 10_000 < TokenCounter().count(text) <= len(text)


@pytest.mark.parametrize("content", [None, b"damaged"])
def test_without_a_sound_file_nothing_is_downloaded_or_deleted(content, tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it went to the network"))
    if content:
        tokenizer.encoding_path().write_bytes(content)
    counter = TokenCounter()
    assert (counter.exact, counter.name, counter.count("two words"), counter.count("")) == (
        False,
        "estimate",
        2,
        0,
    )
    assert [path.read_bytes() for path in tmp_path.iterdir()] == ([content] if content else [])


def test_threads_share_a_counter(truth):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(TokenCounter().count, ["one two three"] * 8)) == {truth("one two three")}
