"""The cause that is named for a session, and for the spend of an agent, a customer or a model."""

import random
import re
from decimal import Decimal

import pytest

from tests.support.timeline import says, timeline
from tests.support.web import Site
from turnmeter.model.times import DAY, HOUR

NANO, MINI, LARGE, PRO = "gpt-4.1-nano", "gpt-4.1-mini", "gpt-4.1", "o1-pro"


@pytest.fixture
def site(sqlite_ledger, clock):
    return Site(sqlite_ledger, clock)


def loop(session, end, turns, instructions=1000, cached=False, **owner):
    """Each turn is a model's name, or what it has beyond a usual turn."""
    records, history, last = [], instructions, (None, 0)
    for number, turn in enumerate(turns, 1):
        turn = {"model": turn} if isinstance(turn, str) else turn
        model, result, reply = turn.get("model", MINI), turn.get("result"), turn.get("reply", 60)
        history += turn.get("message", 0 if result else 30) + (result[1] if result else 0)
        usage = {
            "prompt_tokens": history,
            "completion_tokens": reply + turn.get("reasoning", 0),
            "prompt_tokens_details": {
                "cached_tokens": last[1] * (cached and last[0] == model and "miss" not in turn)
            },
            "completion_tokens_details": {"reasoning_tokens": turn.get("reasoning", 0)},
        }
        records.append(
            {"id": f"r{number}", "session": session, "provider": "openai", "model": model, **owner}
            | {"time": end - len(turns) + number, "usage": turn.get("usage", usage)}
            | {"tool_results": [{"tool": result[0], "tokens": result[1]}] if result else []}
        )
        history, last = history + reply, (model, history)
    return records


def push(site, records):
    assert not site.client.post("/api/v1/usage", json=records).json()["rejected"]


def explained(site, turns, session="s", **more):
    push(site, loop(session, site.clock(), turns, **more))
    found = site.get(f"/api/v1/sessions/push/{session}")
    shares = [each["share"] for each in found["causes"]]
    assert shares == sorted(shares, reverse=True) and max(shares, default=0) <= 1
    return found["blame"]


def named(blame):
    return blame and (blame["kind"], blame["title"].removeprefix("openai:"), blame["turn"])


def at(turn, special, length=10):
    return [special if number == turn else MINI for number in range(1, length + 1)]


@pytest.mark.parametrize(
    ("turns", "cause", "words"),
    [
        ([NANO] * 2 + [MINI] * 9 + [PRO] * 3, ("model", PRO, 12), "from turn 12 on"),
        ([PRO] * 2 + [MINI] * 10, ("model", PRO, 1), f"the price of `openai:{MINI}`"),
        (at(6, PRO), ("model", PRO, 6), "from turn 6 on"),
        ([NANO] * 5 + [LARGE] * 5, ("model", LARGE, 6), "20 times"),
        ([PRO] * 8, ("model", PRO, 1), "15 times a price that most models stay under"),
        (at(5, {"message": 120_000}), ("message", "Long messages", 5), "120,000 tokens at turn 5"),
        (at(5, {"message": 120_000, "result": ("a", 90)}), ("message", "Long messages", 5), "at turn 5"),
        (at(7, {"reasoning": 90_000}), ("output", "Long replies", 7), "90,060 tokens at turn 7"),
        (at(3, {"result": ("dump", 20_000), "usage": None}), ("tool", "dump", 3), "20,000 tokens"),
        (at(10, {"result": ("dump", 20_000), "usage": None}), ("tool", "dump", 10), "20,000 tokens"),
        (
            [MINI, {"model": "own", "result": ("dump", 20_000)}, *["own"] * 8],
            ("tool", "dump", 2),
            "of the tokens",
        ),
        ([LARGE] * 8, None, ""),
        ([LARGE, MINI] * 5, None, ""),
    ],
)
def test_a_session_has_its_true_cause(site, turns, cause, words):
    blame = explained(site, turns)
    assert named(blame) == cause and words in (blame or {}).get("cause", "")


def test_a_model_is_set_beside_what_its_agent_usually_runs_on(site, clock):
    push(site, loop("usual", clock() - 3 * DAY, [MINI] * 20, agent="a"))
    blame = explained(site, [LARGE] * 8, agent="a")
    assert f"5 times the price of `openai:{MINI}`, which it usually runs on" in blame["cause"]
    assert explained(site, [LARGE] * 8, session="other", agent="b") is None


@pytest.mark.parametrize("seed", range(12))
def test_a_planted_cause_is_named_with_its_turn(site, seed):
    chance = random.Random(seed)
    for kind in ("tool", "model", "message", "output", "reply", "instructions", "cache"):
        length, size = chance.randint(8, 40), chance.randint(200_000, 400_000)
        models = [MINI] if kind == "cache" else [MINI, "gpt-4o-mini", NANO]
        turns = [
            {"model": chance.choice(models), "reply": chance.randint(20, 200)}
            | (
                {"result": (f"small{chance.randint(1, 4)}", chance.randint(20, 150))}
                if chance.random() < 0.4
                else {}
            )
            for _ in range(length)
        ]
        turn = 1 if kind == "instructions" else chance.randint(3, length if kind != "cache" else length // 2)
        turns[turn - 1] |= {
            "tool": {"result": ("culprit", size)},
            "model": {"model": PRO},
            "message": {"message": size},
            "output": {"reasoning": size},
            "reply": {"reply": size},
        }.get(kind, {})
        if kind == "cache":
            turns[turn - 1 :] = [each | {"miss": True} for each in turns[turn - 1 :]]
        instructions = {"instructions": size, "cache": 6000}.get(kind, 1000)
        blame = explained(site, turns, kind, agent=kind, instructions=instructions, cached=kind == "cache")
        assert (blame["kind"], blame["turn"]) == (kind.replace("reply", "output"), turn), blame


def test_results_that_are_sent_once_rank_a_tool_and_it_has_one_total(site, clock):
    for number in range(5):
        push(site, loop(f"once{number}", clock(), [LARGE, {"model": LARGE, "result": ("export", 100_000)}]))
        push(
            site,
            loop(
                f"kept{number}", clock(), [LARGE, {"model": LARGE, "result": ("notes", 3000)}, *[LARGE] * 9]
            ),
        )
    first, second = site.get("/api/v1/tools")["items"]
    assert (first["tool"], first["replay_cost"], second["tool"]) == ("export", "0", "notes")
    assert Decimal(first["cost"]) == Decimal(first["first_send_cost"]) == 1
    assert site.get("/").count("≈$1.00") == 3  # The cause, and the first sends and the total in its row.
    assert all("≈$1.00" in site.get(page) for page in ("/tools", "/tools/push/export", "/spend"))


@pytest.mark.parametrize(
    "rule",
    [
        {"per": "customer", "period": "month"},
        {"per": "customer", "window": "475h"},
        {"per": "agent", "period": "month"},
        {"per": "model", "period": "month"},
        {"per": "all", "period": "month", "match": {"label": "vip"}},
    ],
)
def test_an_alert_about_a_month_gives_the_cause_of_that_month(ledger, clock, rule):
    clock.advance(20 * DAY)
    site, owner = Site(ledger, clock), {"customer": "ada", "agent": "a", "labels": ["vip"]}
    search = [LARGE, LARGE, {"model": LARGE, "result": ("search", 30_000)}, LARGE, LARGE]
    for day in range(20):
        push(site, loop(f"day{day}", clock() - day * DAY - HOUR, search, **owner))
    push(
        site,
        loop("older", clock() - 40 * DAY, [LARGE, {"model": LARGE, "result": ("old", 900_000)}], **owner),
    )
    push(site, loop("theirs", clock(), at(2, {"result": ("other", 900_000)}), customer="bo", agent="b"))
    missing = [LARGE, LARGE, *[{"model": LARGE, "miss": True}] * 3]
    with timeline(ledger, clock) as alerts:
        alerts.configure({"name": "cap", "kind": "spend", "limit": "4.3", **rule})
        alerts.run()
        push(site, loop("dearest", clock(), missing, instructions=90_000, cached=True, **owner))
        says(
            alerts.run(),
            "the results of `search` cost about $3.60",
            "See turn 3 of session `day",
            "is `dearest`",
        )


def test_a_coding_agents_user_is_told_only_what_they_can_do(site):
    turns = at(2, {"result": ("Read", 30_000)})
    explained(site, turns, agent="claude-code", instructions=30_000)
    causes, page = site.get("/api/v1/sessions/push/s")["causes"], site.get("/sessions/push/s")
    assert [each["kind"] for each in causes] == ["instructions", "tool"] and "MCP servers" in causes[0]["fix"]
    said = page + site.get("/") + site.get("/tools/push/Read")
    assert not re.search("(?i)shorten the system|fewer fields|lifespan|trim", said)


def test_no_finding_has_a_part_above_its_whole(site):
    records = loop("s", site.clock(), [{"result": ("read", 50_000)}] * 7)
    for record in records:
        record["usage"]["prompt_tokens"] = min(record["usage"]["prompt_tokens"], 140_000)
    records[-1]["usage"]["prompt_tokens"] = 159_379
    push(site, records)
    whole, part = re.search(
        r"holds ([\d,]+) tokens of .*? take ([\d,]+)", site.get("/sessions/push/s")
    ).groups()
    assert 50_000 < int(part.replace(",", "")) <= int(whole.replace(",", ""))


def test_a_lasting_cut_is_shown_only_for_the_same_agent(site, clock):
    chance = random.Random(1)
    for day in range(10):
        for number in range(3):
            end, noise = clock() - (10 - day) * DAY + number * HOUR, chance.uniform(0.95, 1.05)
            cut = [MINI, {"result": ("cut", round((10_000 if day < 5 else 7000) * noise))}, MINI]
            push(site, loop(f"cut{day}-{number}", end, cut, agent="a", release=str(day // 5)))
            swap = [MINI, {"result": ("swap", 10_000 if day < 5 else 500)}, MINI]
            push(site, loop(f"swap{day}-{number}", end, swap, agent=f"b{day // 5}"))
    assert site.get("/api/v1/tools/push/cut")["change"]["release"] == "1"
    assert site.get("/api/v1/tools/push/swap")["change"] is None
