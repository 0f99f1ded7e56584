from decimal import Decimal

import pytest

from turnmeter.errors import UserError
from turnmeter.model.times import DAY
from turnmeter.settings import load_settings, misspelt_variables

SECRET = "hunter2-0123456789"
EVERYTHING = """
listen: 127.0.0.1:9464
public_url: https://turnmeter.example.com     # for links in alerts
api_token: ${TURNMETER_API_TOKEN}             # guards the API and pages
database: sqlite:///turnmeter.db
currency: USD
timezone: UTC                                 # of calendar budgets
check_interval: 2s
retention: 90d
servers:
  - {name: main, url: "http://localhost:8800", api_key: "${PARLANT_ADMIN_API_KEY}", poll_interval: 2s}
prices:                                       # per million tokens; key is provider:model or a bare model
  "acme:large": {input: 2, cache_read: 0.2, cache_write: 2.5, cache_write_1h: 4, output: 10}
rules:
  - {name: session-cap, kind: spend, per: session, limit: 2.00, levels: [80, 100]}
  - {name: burn, kind: spend, per: session, window: 5m, limit: 0.50}
  - {name: daily, kind: spend, per: agent, period: day, limit: 50, forecast: true}
  - {name: growth, kind: prompt_growth, tokens_per_turn: 1000, turns: 3}
  - {name: big-prompt, kind: prompt_size, limit: 150000}
  - {name: cold-cache, kind: cached_ratio, below: 0.5, turns: 3}
  - {name: tools, kind: finding, findings: [oversized_result, payload_cap], to: [ops]}
destinations:
  - {name: ops, type: slack, webhook_url: "${SLACK_WEBHOOK_URL}", group_wait: 2s, group_interval: 1m}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_whole_file_loads_however_it_was_saved(load, monkeypatch, encoding, newline):
    for name in ("TURNMETER_API_TOKEN", "PARLANT_ADMIN_API_KEY"):
        monkeypatch.setenv(name, SECRET)
    monkeypatch.setenv("SLACK_WEBHOOK_URL", f"https://hooks.example.com/{SECRET}")
    settings = load(EVERYTHING.replace("\n", newline).encode(encoding))
    assert settings.prices["acme:large"].cache_read == Decimal("0.2")
    assert (len(settings.rules), settings.rules[1].window, settings.retention) == (7, 300, 90 * DAY)
    assert settings.servers[0].api_key.get_secret_value() == SECRET not in repr(settings)


def test_flags_override_variables_which_override_the_file(load, monkeypatch):
    text = "listen: 1\nthresholds: {result_tokens: 1, variable_tokens: 2}"
    assert load(text).listen.port == 1
    monkeypatch.setenv("TURNMETER_LISTEN", "2")
    monkeypatch.setenv("TURNMETER_THRESHOLDS__RESULT_TOKENS", "3k")
    settings = load(text)
    assert settings.listen.port == 2
    assert (settings.thresholds.result_tokens, settings.thresholds.variable_tokens) == (3000, 2)
    assert load(text, listen="3").listen.port == 3


def test_variables_hold_lists_and_name_the_file(tmp_path, monkeypatch):
    (tmp_path / "a.yaml").write_text("currency: EUR")
    monkeypatch.setenv("TURNMETER_CONFIG", str(tmp_path / "a.yaml"))
    monkeypatch.setenv("TURNMETER_SERVERS", '[{url: "parlant:8800"}]')
    monkeypatch.setenv("TURNMETER_PRICES", '{"m": {"input": 0.1}}')
    monkeypatch.setenv("TURNMETER_API_TOKEN", '["not", "a list"]')
    settings = load_settings()
    assert (settings.currency, settings.servers[0].url) == ("EUR", "http://parlant:8800")
    assert settings.prices["m"].input == Decimal("0.1")
    assert settings.api_token.get_secret_value() == '["not", "a list"]'


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("TURNMETER_RETENTION", "soon", "TURNMETER_RETENTION: cannot read"),
        ("TURNMETER_SERVERS", "[{url: a b}]", "servers[0].url (from TURNMETER_SERVERS): is not a URL"),
        ("TURNMETER_SERVERS", "[{", "TURNMETER_SERVERS, line 1"),
        ("TURNMETER_SERVERS__0__URL", "a", "as a whole"),
        ("TURNMETER_THRESHOLDS__RESULT_TOKEN", "1", "__RESULT_TOKEN: is not a setting; did you mean"),
        ("TURNMETER_API_TOKEN_FILE", "/nowhere/token", "TURNMETER_API_TOKEN_FILE: cannot read the file"),
        ("SLACK_WEBHOOK_URL", f"my {SECRET}", "SLACK_WEBHOOK_URL: is not a URL"),
    ],
)
def test_a_bad_variable_is_named(refusal, monkeypatch, name, value, words):
    monkeypatch.setenv(name, value)
    assert words in refusal() and SECRET not in refusal()


def test_empty_variables_and_those_of_kubernetes_are_ignored(load, monkeypatch):
    for name in ("TURNMETER_API_TOKEN", "TURNMETER_DATABASE", "SLACK_WEBHOOK_URL", "PARLANT_ADMIN_API_KEY"):
        monkeypatch.setenv(name, "")
    for name in ("PORT", "SERVICE_HOST", "PORT_9464_TCP", "DATABASE_PORT", "DATABSE", "URL"):
        monkeypatch.setenv(f"TURNMETER_{name}", "tcp://10.0.0.1:9464")
    settings = load(parlant_url="a")
    assert (settings.api_token, settings.destinations, settings.servers[0].api_key) == (None, (), None)
    assert misspelt_variables() == {"TURNMETER_DATABSE": "TURNMETER_DATABASE"}


@pytest.mark.parametrize(
    ("text", "flag", "keys"),
    [
        ("", "a", [SECRET]),
        ("servers: [{url: a}]", None, [SECRET]),
        ("servers: [{url: a, api_key: own}]", "b", ["own"]),
        ("servers: [{url: a, api_key: null}]", None, [None]),
        ("servers: [{url: a}, {name: b, url: b}]", None, [None, None]),
    ],
)
def test_the_admin_key_serves_an_only_server_that_names_none(load, monkeypatch, text, flag, keys):
    monkeypatch.setenv("PARLANT_ADMIN_API_KEY", SECRET)
    servers = load(text, parlant_url=flag).servers
    assert [server.api_key and server.api_key.get_secret_value() for server in servers] == keys


def test_the_flags_add_to_the_file(load, refusal):
    settings = load("servers: [{name: shop, url: a}]\nrules:\n", parlant_url="b:1", session_budget="2")
    assert (settings.servers[0].name, settings.servers[0].url) == ("shop", "http://b:1")
    assert [rule.name for rule in settings.rules] == ["growth", "findings", "session-budget"]
    assert "several" in refusal("servers: [{url: a}, {name: b, url: b}]", parlant_url="c")
    assert "shell" in refusal(session_budget=".50")  # What is left of $2.50.


@pytest.mark.parametrize("text", ["${KEY}", "${file:PATH}", "${UNSET:-a: [b] #c}"])
def test_a_secret_comes_from_a_file_and_is_not_yaml(load, tmp_path, monkeypatch, text):
    (tmp_path / "key").write_text("\ufeffa: [b] #c\r\n")
    monkeypatch.setenv("KEY_FILE", str(tmp_path / "key"))
    settings = load(f'api_token: "{text.replace("PATH", str(tmp_path / "key"))}"')
    assert settings.api_token.get_secret_value() == "a: [b] #c"


def test_two_dollars_keep_a_reference_as_text(load):
    assert load("api_token: a$${B}$c").api_token.get_secret_value() == "a${B}$c"


def test_anchors_and_merges_work(load):
    text = (
        "prices:\n a: &a {input: 1, tiers: [&t {<<: {above: 1, input: 2}, input: 3}]}\n b: {<<: *a, input: 4}"
    )
    prices = load(text).prices
    assert (prices["b"].input, prices["b"].tiers[0].input) == (4, 3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("retenton: 3d", "retenton: is not a setting; did you mean `retention`?"),
        ("LISTEN: 1", "did you mean `listen`?"),
        ("poll_interval: 1", "check its indentation"),
        ("servers:\n  url: a", "servers: must be a list"),
        ("servers: [a]", "servers[0]: must be a group"),
        ("servers: [{name: a}]", "servers[0].url: is missing"),
        ("servers: [{url: a}, {name: b, url: a/}]", "same url"),
        ("servers: [{url: a, name: push}]", "pushed usage"),
        ("rules: [{name: r, per: session}]", "rules[0]: 'kind' is missing"),
        ("rules: [{name: r, kind: budget}]", "'kind' must be one of 'spend'"),
        ("rules: [{name: r, kind: spend, per: session, limit: 1,500}]", "a comma ends the value"),
        ("prices: {a: {input: 1}, A: {input: 2}}", "prices: the name 'a' is used 2 times"),
        ("protect_metrics: yes", "needs `api_token`"),
        ("listen: 1\nlisten: 2", "line 2: the key `listen` is given twice"),
        ("servers:\n\t- url: a", "line 2: found character '\\t' that cannot start any token. Indent with"),
        ("servers: [{url: ${URL}}]", 'write "${NAME}" in quotes'),
        ("listen: 1\n---\nlisten: 2", "Remove the `---`"),
        ("listen:\u00a01\ncurrency: USD", "no-break space"),
        ("servers: [{url: a, name: a/b}]", "servers[0].name: must start with a letter or digit"),
        ("rules: [{name: r, kind: spend, per: all, window: 30, limit: 1}]", "window: needs a unit"),
        ("listen=1", "must hold settings"),
        ("api_token: ${UNSET}", "api_token: the environment variable UNSET is not set"),
        ("api_token:", "api_token: is empty"),
        (b"# caf\xe9", "Save it as UTF-8"),
        (f"servers: [{{url: a, ca_file: {'x' * 5000}}}]", "ca_file"),
        (f"api_token: #{SECRET}", "api_token: is empty"),
        (f"api_token: !{SECRET}", "in quotes"),
        (f"api_token: *{SECRET}", "in quotes"),
        (f"servers:\n- url: a\n  api_key: &{SECRET}", "in quotes"),
        (f"api_token: {SECRET}: a", "in quotes"),
        (f'api_token: "{SECRET}', "Close the quotes"),
        (f"api_token: a${{{SECRET}}}", "$${"),
        (f"api_token: é{SECRET}", "cannot carry"),
        (f"check_interval: {SECRET}", "cannot read it"),
        (f"servers: [{{url: a, api_key:{SECRET}}}]", "api_key...: is not a setting; write `key: value`"),
        (f"destinations: [{{name: a, type: {SECRET}}}]", "'type' must be one of"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_mistake_is_named_and_no_secret_is_shown(refusal, text, words):
    message = refusal(text)
    assert words in message and SECRET not in message


def test_a_file_that_cannot_be_read(tmp_path):
    for path, words in ((tmp_path / "none.yaml", "No such file"), (tmp_path, "Is a directory")):
        with pytest.raises(UserError, match=words):
            load_settings(path)
