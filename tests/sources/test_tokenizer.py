import base64
import gzip
import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tiktoken

from tests.support.programs import tool
from turnmeter.sources import tokenizer
from turnmeter.sources.tokenizer import count_tokens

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
    assert count_tokens(TEXTS[kind]) == pytest.approx(truth(TEXTS[kind]), rel=0.002)


def test_a_huge_text_is_measured_from_samples(truth):
    text = TEXTS["prose"] * 100 + TEXTS["rows"] * 100
    whole = 100 * (truth(TEXTS["prose"]) + truth(TEXTS["rows"]))
    assert count_tokens(text) == pytest.approx(whole, rel=0.01)


@pytest.mark.parametrize("unit", ["a", " ", "\n", "!", "字", "\ud800", "<|endoftext|>"], ids=ascii)
def test_megabytes_of_one_unbroken_run_are_counted(unit):
    text = unit * 3_000_000
    assert 10_000 < count_tokens(text) <= len(text)


def test_the_shipped_encoding_is_tiktoken_s_own(truth):
    folder = Path(tokenizer.__file__).with_name(tokenizer.ENCODING)
    theirs = tiktoken.get_encoding("o200k_base")
    lines = map(bytes.split, gzip.decompress((folder / "tokens.gz").read_bytes()).splitlines())
    assert {base64.b64decode(token): int(rank) for token, rank in lines} == theirs._mergeable_ranks
    assert (folder / "pattern.txt").read_text().strip() == theirs._pat_str


def test_threads_share_a_counter(truth):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(count_tokens, ["one two three"] * 8)) == {truth("one two three")}
