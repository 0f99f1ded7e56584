"""Values mean what their writer meant, or are refused with the field and the cause."""

from decimal import Decimal

import pytest

from turnmeter.model.times import DAY

RULE = "rules:\n- name: r\n  kind: spend\n  per: session\n"
PLACES = {
    "amount": (RULE + "  limit: %s", "rules[0].limit", lambda s: s.rules[0].limit),
    "levels": (RULE + "  limit: 1\n  levels: %s", "rules[0].levels", lambda s: s.rules[0].levels),
    "ratio": (
        "rules:\n- name: r\n  kind: cached_ratio\n  below: %s",
        "rules[0].below",
        lambda s: s.rules[0].below,
    ),
    "count": ("label_limit: %s", "label_limit", lambda s: s.label_limit),
    "size": (
        "context_limits:\n m:\n  request_bytes: %s",
        "request_bytes",
        lambda s: s.context_limits["m"].request_bytes,
    ),
    "duration": ("check_interval: %s", "check_interval", lambda s: s.check_interval),
    "retention": ("retention: %s", "retention", lambda s: s.retention),
    "url": ("servers:\n- url: %s", "servers[0].url", lambda s: s.servers[0].url),
    "log_urls": (
        "servers:\n- url: a\n  log_urls: %s",
        "servers[0].log_urls",
        lambda s: s.servers[0].log_urls,
    ),
    "switch": ("servers:\n- url: a\n  logs: %s", "servers[0].logs", lambda s: s.servers[0].logs),
    "listen": ("listen: %s", "listen", lambda s: str(s.listen)),
    "timezone": ("timezone: %s", "timezone", lambda s: s.timezone),
    "currency": ("currency: %s", "currency", lambda s: s.currency),
    "log_level": ("log_level: %s", "log_level", lambda s: s.log_level),
}

MEANT = {
    "amount": {
        **dict.fromkeys(["2", "$2.00", "$ 2", "2$", "2 USD", "usd2", "2.", '" 2 "', "2\u00a0USD"], 2),
        **dict.fromkeys(["1,500", "1 500", "1_500", "1.5k", "$1.5K", "1.5e3"], 1500),
        "0.10": Decimal("0.1"),
        "010": 10,
    },
    "levels": {"80%": (80,), "80, 100": (80, 100), "[100 %, 80]": (80, 100), "0.5%": (Decimal("0.5"),)},
    "ratio": {"0.5": 0.5, "50%": 0.5, ".5": 0.5},
    "count": dict.fromkeys(["150000", "150k", "150K", "150,000", "0.15M", "150k tokens"], 150_000),
    "size": {"2MB": 2_000_000, "512 KiB": 2**19, "100": 100},
    "duration": {
        **dict.fromkeys(["5 min", "5m", "5 MINUTES", "300", "300s"], 300),
        **dict.fromkeys(["1h30m", "1 hour 30 min", "1.5h"], 5400),
        "500ms": 0.5,
    },
    "retention": {"30d": 30 * DAY, "30 Days": 30 * DAY, "2w": 14 * DAY, "1y": 365 * DAY},
    "url": {
        "localhost:8800": "http://localhost:8800",
        "HTTP://localhost:8800/": "http://localhost:8800",
        "parlant.example.com/base/": "https://parlant.example.com/base",
        "parlant.prod.svc": "http://parlant.prod.svc",
        "my_parlant": "http://my_parlant",
        "10.0.0.7": "http://10.0.0.7",
        "http://[::1]:8800": "http://[::1]:8800",
        "bücher.example": "https://bücher.example",
    },
    "log_urls": {"a:8800, https://b/logs/": ("ws://a:8800/logs", "wss://b/logs")},
    "switch": {"no": False, "OFF": False, "False": False, "Yes": True},
    "listen": {
        "9000": "127.0.0.1:9000",
        ":9000": "0.0.0.0:9000",
        "http://LOCALHOST:9000/": "localhost:9000",
        '"[::1]:9000"': "[::1]:9000",
    },
    "timezone": {"utc": "UTC", "america/new york": "America/New_York"},
    "currency": {"eur": "EUR"},
    "log_level": {"DEBUG": "debug"},
}

REFUSED = {
    "amount": {
        "2,50": "point, not a comma",
        "1.500,00": "point, not a comma",
        "€2": "not in USD",
        "2 EUR": "not in USD",
        "80%": "like 2.00",
        "nan": "like 2.00",
        "-2": "0",
        "0": "above 0",
        "1e99": "must be",
        "": "no value",
    },
    "levels": {"0.8": "write 80", "[]": "is empty"},
    "ratio": {"50": "equal to 1"},
    "count": {"150.000": "two things", "1.5": "whole number", "0": "greater than 0", "[1]": "not a number"},
    "duration": {"1h30": "unit after each", "1:30": "like 30s", "soon": "like 30s", "0": "greater than 0"},
    "retention": {"90": "needs a unit", "3M": "minutes or months", "3h": "at least 1d", "3 months": "7d"},
    "url": {
        **dict.fromkeys(["http://", "a b", "a:port", "a:99999", "a:0", "a..b", "http://<host>"], "not a URL"),
        **dict.fromkeys(["http:/localhost:8800", "http://http://a", "999.1.1.1", "a,b"], "not a URL"),
        "ftp://a": "must start with http",
        "http://user:pass@a": "credentials",
    },
    "switch": {"maybe": "true or false"},
    "listen": dict.fromkeys(["localhost", "::1", "a:70000", "https://a:1"], "HOST:PORT"),
    "timezone": {"Mars/Olympus": "Europe/Berlin", "../../etc/passwd": "Europe/Berlin"},
    "currency": {"$": "three-letter"},
}


def cases(table):
    return [(kind, text, outcome) for kind, texts in table.items() for text, outcome in texts.items()]


@pytest.mark.parametrize(("kind", "text", "meant"), cases(MEANT))
def test_a_value_means_what_was_meant(load, kind, text, meant):
    template, _, read = PLACES[kind]
    assert read(load(template % text)) == meant


@pytest.mark.parametrize(("kind", "text", "cause"), cases(REFUSED))
def test_a_doubtful_value_is_refused_with_its_field_and_cause(refusal, kind, text, cause):
    template, field, _ = PLACES[kind]
    line = refusal(template % text).splitlines()[1]
    assert field in line and cause in line.partition(": ")[2]


def test_amounts_are_in_the_ledgers_currency(load, refusal):
    assert load("currency: eur", session_budget="€2").rules[-1].limit == 2
    assert "--session-budget: is not in EUR" in refusal("currency: eur", session_budget="$2")
