import csv
import io
import re
import shlex
from datetime import datetime
from decimal import Decimal

import anthropic
import openai
import pytest

from tests.billing.providers import KEY, NOVEMBER, PRICES, Month, as_csv
from tests.support.programs import ROOT
from tests.support.receivers import DROP, Answer, Receiver
from turnmeter.model.times import DAY

AMOUNTS = ("billed", "metered", "unseen_cost", "price_difference")
AT_ONCE = {"Retry-After": "0"}
both = pytest.mark.parametrize("month", ["openai", "anthropic"], indirect=True)


@pytest.fixture
def month(request):
    return Month(getattr(request, "param", "openai"))


@pytest.fixture
def api(month, monkeypatch):
    with Receiver(month.answer) as api:
        for provider, path in (("OPENAI", "/v1"), ("ANTHROPIC", "")):
            monkeypatch.setenv(f"{provider}_BASE_URL", api.url + path)
            monkeypatch.setenv(f"{provider}_ADMIN_KEY", KEY)
        yield api


def command(month, *more):
    return "reconcile", "--provider", month.provider, "--month", "2026-11", "--only", "key_agents", *more


def amounts(found):
    return {name: round(Decimal(found[name]), 6) for name in AMOUNTS}


@both
def test_a_month_is_explained_to_the_cent_also_after_retention(any_books, month, api):
    any_books.store([*Month("openai").records(), *Month("anthropic").records()])
    found = any_books.json(*command(month))
    assert amounts(found) == amounts(month.truth())
    for name in AMOUNTS:
        assert sum(Decimal(item[name]) for item in found["items"]) == Decimal(found[name])
    usage, discount, fee = found["notes"]
    assert re.search(r"2 days: .*2026-11-14 \$.*has 4 unmetered turns", usage) and "2026-11-03" in usage
    assert f'"{month.provider}:*": {{discount: 12%}}' in discount and "$7.50" in fee
    any_books.grow_old(300)
    assert any_books.json(*command(month)) == found


@both
def test_the_official_clients_read_the_same_bill(month, api):
    start, end = NOVEMBER, NOVEMBER.replace(month=12)
    requests = [each for each in [*month.requests, month.other] if each.time.month == 11]
    if month.provider == "anthropic":
        analytics = anthropic.Anthropic(api_key=KEY).beta.organization.analytics
        asked = {"starting_at": start, "ending_at": end, "time_bucket_width": "1d", "group_by": ["model"]}
        cost = sum(Decimal(row.cost.amount) for row in analytics.cost.list(**asked)) / 100
        output = sum(row.usage.output_tokens for row in analytics.usage.list(**asked))
    else:
        usage = openai.OpenAI(api_key="unused", _strict_response_validation=True).admin.organization.usage

        def results(route, page=openai.omit):
            days = {"start_time": int(start.timestamp()), "end_time": int(end.timestamp())}
            reply = route(**days, group_by=["project_id"], page=page)
            yield from (result for bucket in reply.data for result in bucket.results)
            yield from results(route, reply.next_page) if reply.has_more else ()

        cost = sum(Decimal(str(row.amount.value)) for row in results(usage.costs))
        output = sum(row.output_tokens for row in results(usage.completions))
    assert (cost, output) == (
        sum(map(month.cost, requests)) + month.fee,
        sum(each.tokens[3] for each in requests),
    )


def test_the_advised_discount_closes_the_gap_of_price(books, month, api):
    books.store(month.records())
    books.configure(prices={key: rates | {"discount": "12%"} for key, rates in PRICES.items()})
    assert books.run("reprice", "--since", "2026-11").exit_code == 0
    # The month begins 13 hours later in UTC, so every one of its turns has been repriced.
    found = books.json(*command(month))
    assert amounts(found)["price_difference"] == month.fee and "discount" not in str(found["notes"])


def test_prices_that_differ_by_model_are_told_apart(books, month, api):
    books.configure(prices=PRICES | {"openai:o3": dict.fromkeys(PRICES["openai:o3"], 1)})
    books.store(month.records())
    notes = " ".join(books.json(*command(month))["notes"])
    assert '"openai:gpt-4.1": {discount: 12%}' in notes and re.search(
        r"`openai:o3` was billed \S+ above", notes
    )


def test_days_other_keys_and_a_recent_month(books, month, api):
    books.store(month.records())
    books.clock.advance(-15 * DAY)
    found = books.json("reconcile", "--provider", "OpenAI", "--by", "day")
    (job,) = (item for item in found["items"] if (item["day"], item["model"]) == ("2026-11-14", "gpt-4.1"))
    assert job["billed_tokens"] - job["metered_tokens"] == 37_000_000
    assert Decimal(job["unseen_cost"]) == month.cost(month.requests[-1]) + month.cost(month.other)
    assert "can still change" in found["notes"][-1]
    assert "It names key_agents, key_other" in str(
        books.run(*command(month)[:5], "--only", "key_agnts").exception
    )


def test_usage_that_the_bill_lacks_is_negative(books, month, api):
    extra = {
        "id": "x",
        "session": "x",
        "time": "2026-11-20T12:00Z",
        "usage": {"input_tokens": 10**6, "output_tokens": 0},
    }
    books.store(
        [
            *month.records(),
            extra | {"model": "o3", "provider": "openai"},
            extra | {"id": "y", "model": "gpt-4o"},
        ]
    )
    found = books.json(*command(month))
    assert amounts(found)["unseen_cost"] == amounts(month.truth())["unseen_cost"] - Decimal("8.8") - Decimal(
        "2.5"
    )
    assert "saw more than was billed on 1 day: 2026-11-20 $11.30" in " ".join(found["notes"])


def test_a_tolerance_fails_the_run_and_the_ledger_is_left_alone(books, month, api):
    books.store(month.records())
    before = (books.folder / "ledger.db").read_bytes()
    over, within = (books.run(*command(month, "--tolerance", each)) for each in ("0.5%", "50"))
    assert (over.exit_code, within.exit_code) == (3, 0)
    assert "is over 0.5% of the bill" in over.stderr and "In all" in over.stdout
    assert (books.folder / "ledger.db").read_bytes() == before and KEY not in over.output
    rows = list(csv.DictReader(io.StringIO(books.run(*command(month, "--format", "csv")).stdout)))
    assert (
        round(sum(Decimal(row["price_difference"]) for row in rows), 6)
        == amounts(month.truth())["price_difference"]
    )


@both
def test_passing_failures_are_tried_again(books, month, api):
    books.store(month.records())
    for answer in (Answer(429, "slow down", AT_ONCE), DROP, Answer(503, "busy", AT_ONCE)):
        api.answer(answer)
    assert amounts(books.json(*command(month))) == amounts(month.truth())


@both
@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (Answer(500, f"no luck with {KEY}", AT_ONCE), "it answered 500 no luck with ***"),
        (Answer(401, "no"), "_ADMIN_KEY with 401"),
        (Answer(410, {"error": "the cursor expired"}), "410 the cursor expired"),
        (Answer(200, "<html>Sign in</html>"), "is not a page of that report"),
        (Answer(200, {"data": [], "has_more": True, "next_page": None}), "go round in a circle"),
    ],
)
def test_a_failure_halfway_gives_no_total(books, month, api, failure, said):
    books.store(list(month.records())[:1])
    api.default = lambda request: (
        failure if "usage" in request.path and "page=" in request.path else month.answer(request)
    )
    result = books.run(*command(month))
    assert said in str(result.exception) and "Nothing was compared" in str(result.exception)
    assert result.stdout == ""


# --- The console's files


def files(books, month, change=lambda text: text, **dialect):
    reports = [month.cost_rows(), *([month.usage_rows()] if month.provider == "anthropic" else [])]
    paths = [books.file(f"{n}.csv", change(as_csv(rows, **dialect))) for n, rows in enumerate(reports)]
    return [word for path in paths for word in ("--file", path)]


def dated(form):
    def change(text):
        return re.sub(
            r"2026-\d\d-\d\d(T00:00:00)?", lambda day: datetime.fromisoformat(day[0]).strftime(form), text
        )

    return change


@both
def test_a_file_gives_what_the_api_does_however_it_was_saved(books, month):
    books.store(month.records())
    clean = books.json(*command(month, *files(books, month)))
    assert amounts(clean) == amounts(month.truth())
    for change, dialect in [
        (lambda text: "\ufeffCosts, November\r\n\r\n" + text + "\r\n", {}),
        (lambda text: "sep=;\n" + re.sub(r"(?<=;)(\d+)\.(\d+)(?=;)", r"\1,\2", text), {"delimiter": ";"}),
        (dated("%d.%m.%Y %H:%M"), {"delimiter": "\t", "quoting": csv.QUOTE_ALL}),
        (dated("%-m/%-d/%y"), {}),
        (dated("%B %-d, %Y"), {"delimiter": ";"}),
    ]:
        assert books.json(*command(month, *files(books, month, change, **dialect))) == clean


def test_a_file_of_money_alone_does_not_split_the_gap(books):
    books.store((month := Month("anthropic")).records())
    found = books.json(*command(month, *files(books, month)[:2]))
    assert (found["unseen_cost"], found["price_difference"]) == (None, None)
    assert Decimal(found["billed"]) == month.truth()["billed"] and "cannot split the gap" in found["notes"][0]
    assert [item["model"] for item in found["items"]] == [
        "claude-opus-4-1",
        "claude-haiku-4-5",
        "(web_search)",
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("day,cost\n2026-11-01,3\n", "not a cost or usage file of anthropic"),
        ("usage_date_utc,cost_usd\n2026-10-01,3\n", "has nothing of 2026-11. Its days are 2026-10-01"),
        ("usage_date_utc,cost_usd\n2026-11-01,3\n2026-11-02,lots\n", "line 3: cannot read 'lots'"),
        ("usage_date_utc,cost_usd\n2026-11-01,3\n,4\n", "line 3: cannot read ''"),
        ("usage_date_utc,cost_usd,model\n2026-11-01,3,a\n2026-11-02,4", "line 3 does not have 3 cells"),
        ("usage_date_utc;cost_usd\n2026-11-01;1,234\n", "'1,234' could mean 1234 or 1.234"),
        ("usage_date_utc,cost_usd\n11/12/2026,1\n12/11/2026,2\n", "could mean 2026-12-11 or 2026-11-12"),
        ("usage_date_utc,model_version,usage_output_tokens\n2026-11-01,a,3\n", "give one file of costs"),
    ],
)
def test_a_file_that_cannot_be_read_for_sure_is_refused(books, sqlite_ledger, text, said):
    result = books.run("reconcile", "--provider", "anthropic", "--file", books.file("bill.csv", text))
    assert said in str(result.exception)


def test_the_commands_of_the_manual(books, api, monkeypatch):
    books.store([*Month("openai").records(), *(other := Month("anthropic")).records()])
    books.file("cost.csv", as_csv(other.cost_rows()))
    books.file("usage.csv", as_csv(other.usage_rows()))
    monkeypatch.chdir(books.folder)
    lines = re.findall(r"^turnmeter (.*)", (ROOT / "docs/month-end.md").read_text(), re.MULTILINE)
    assert len(lines) >= 5
    for line in lines:
        result = books.run(*shlex.split(line.partition(" > ")[0], comments=True))
        assert (result.exit_code, bool(result.stdout)) == (3 if "--tolerance" in line else 0, True), line
