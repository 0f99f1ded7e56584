"""Any file gives settings or one clear error, within bounded time and memory."""

import contextlib
import json
import random
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.programs import ROOT
from turnmeter.config.files import MAX_BYTES
from turnmeter.errors import UserError
from turnmeter.settings import validate

PIECES = [
    *"{}[]:,-?&*!|>'\"%@`#\\\t\n\0 .$=~",
    *("<<: ", "&a ", "*a", "!!binary ", "${", "${A}", "${A:-", "---\n", "null", "1e99", "9" * 30, "-1"),
    *("\ufeff", "é", "٣", "²", "://", '"\\ud800"', '"\\UFFFFFFFF"', '"\\0"', "[]", "{}", "xn--"),
]
WHOLE = {
    "listen": "1",
    "public_url": "a",
    "api_token": "a",
    "database": "a",
    "currency": "USD",
    "exchange_rates": {"EUR": "1"},
    "timezone": "UTC",
    "retention": "9d",
    "servers": [{"url": "a", "api_key": "k", "log_urls": ["a"], "log_dns": "a", "max_requests": "1"}],
    "prices": {"m": {"input": "1", "tiers": [{"above": "1", "input": "1"}]}},
    "context_limits": {"m": {"request_bytes": "1"}},
    "rules": [
        {"name": "a", "kind": "spend", "per": "all", "window": "1h", "limit": "1", "levels": "80", "to": "w"},
        {"name": "b", "kind": "cached_ratio", "below": "0.5", "match": {"agent": "a"}},
        {"name": "c", "kind": "finding", "findings": ["tool_error"]},
    ],
    "destinations": [{"name": "w", "type": "webhook", "url": "a", "headers": {"a": "b"}, "ca_file": None}],
}
texts = st.lists(st.sampled_from([*PIECES, "\ud800", "1", "k", "m", "http"]), max_size=4).map("".join)
values = st.recursive(
    texts | st.none(), lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2)
)


def variations(node, value):
    """`node` with each of its parts in turn replaced by `value`."""
    yield value
    if isinstance(node, dict):
        for key in node:
            yield from ({**node, key: changed} for changed in variations(node[key], value))
            if isinstance(value, str):
                yield {value if name == key else name: item for name, item in node.items()}
    elif isinstance(node, list):
        for index, item in enumerate(node):
            yield from ([*node[:index], changed, *node[index + 1 :]] for changed in variations(item, value))


@settings(max_examples=50)
@given(values)
def test_any_value_in_any_field(value):
    assert validate(WHOLE, {}).rules[0].window == 3600
    for changed in variations(WHOLE, value):
        with contextlib.suppress(UserError):
            validate(changed if isinstance(changed, dict) else {}, {})


def test_a_damaged_file(load, monkeypatch):
    monkeypatch.setenv("SLACK_WEBHOOK_URL", "https://hooks.example.com/hunter2")
    lines = (ROOT / "examples/turnmeter.yaml").read_text().splitlines(keepends=True)
    sound = "".join(line for line in lines if not line.startswith("#"))
    chance, loaded = random.Random(1), 0
    for _ in range(400):
        at = chance.randrange(len(sound))
        text = (
            sound[:at]
            + "".join(chance.choices(PIECES, k=chance.randrange(3)))
            + sound[at + chance.randrange(9) :]
        )
        try:
            load(text)
            loaded += 1
        except UserError as error:
            assert "hunter2" not in str(error) and len(str(error)) < 2000
    assert 0 < loaded < 400


UNDER_A_CAP = """
import json, resource, sys
from pathlib import Path
from turnmeter.settings import load_settings
from turnmeter.errors import UserError

resource.setrlimit(resource.RLIMIT_AS, (400 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
for name in sys.argv[1:]:
    try:
        load_settings(Path(name))
        print(json.dumps("loaded"))
    except UserError as error:
        print(json.dumps(str(error)))
"""


def test_the_limits_hold_under_a_cap_on_memory_and_processor_time(tmp_path):
    long = MAX_BYTES - 100
    (tmp_path / "secret").write_text("s" * long)
    laughs = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
    merges = "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(12))
    cases = {
        "#" * (MAX_BYTES + 1): "over 256 KiB",
        "#" * MAX_BYTES: "loaded",
        "a: " + "[" * long: "16 levels",
        "- " * (long // 2): "16 levels",
        "a: " + "[" * 15 + "]" * 15: "is not a setting",
        "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)): "16 levels",
        "a: &a [*a]": "no anchor",
        "a0: &a0 [x]\n" + laughs: "20,000 values",
        "a0: &a0 {x: y}\n" + merges: "20,000 values",
        f"a: &a {'x' * 100_000}\nb: [{'*a,' * 10_000}]": "20,000 values",
        f"rules: [{'x,' * 19_000}]": "18,990 more",
        "api_token: " + "${file:secret}" * 10_000: "fill in over 256 KiB",
        "api_token: " + "${" * (long // 2): "loaded",
        "retention: " + "1d" * (long // 2): "retention",
        "public_url: " + "a." * (long // 2) + "!": "not a URL",
        "public_url: " + "é" * (long // 2): "not a URL",
        "listen: " + "a" * long: "HOST:PORT",
        "? " + "a" * long: "is not a setting",
    }
    for number, text in enumerate(cases):
        (tmp_path / str(number)).write_text(text)
    command = [sys.executable, "-c", UNDER_A_CAP, *map(str, range(len(cases)))]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    for words, line in zip(cases.values(), done.stdout.splitlines(), strict=True):
        assert words in json.loads(line) and len(line) < 2000
