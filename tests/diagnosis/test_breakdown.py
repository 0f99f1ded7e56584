"""The parts of a bill, its causes and the promised savings, on runs whose truth is known."""

from decimal import Decimal

import pytest

from tests.support import facts
from tests.support.runs import Run
from tests.support.turns import Watched, kept, prompt_of, reading
from tests.support.web import Site
from turnmeter.model.turns import ToolResult

approx = pytest.approx


@pytest.fixture
def site(sqlite_ledger, clock):
    return Site(sqlite_ledger, clock)


def explained(site, records):
    assert not site.client.post("/api/v1/usage", json=records).json()["rejected"]
    return site.get(f"/api/v1/sessions/push/{records[0]['session']}")


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_the_parts_the_cache_loss_and_the_top_results_are_the_true_ones(site, clock, seed, listed):
    run = Run(seed, clock(), listed=listed)
    got = explained(site, run.records)
    assert sum(Decimal(part["cost"]) for part in got["breakdown"].values()) == Decimal(got["cost"])
    assert (
        sum(part["tokens"] for part in got["breakdown"].values())
        == got["input_tokens"] + got["output_tokens"]
    )
    for name, part in got["breakdown"].items():
        assert float(part["cost"]) == approx(run.parts[name], abs=run.cost / 100), name
    assert float(got["replay_cost"]) == approx(sum(run.tools.values()) - run.tools[""], rel=0.02)
    losses = {cause: float(each["cost"]) for cause, each in got["cache_loss"]["causes"].items()}
    assert losses == approx(dict(+run.loss), rel=0.01)
    dearest = max((item for item in run.items if item.tool), key=lambda item: item.cost)
    top = got["top_results"][0]
    assert (top["turn"], top["tool"], float(top["cost"])) == (
        dearest.turn,
        dearest.tool,
        approx(dearest.cost, rel=0.1),
    )


@pytest.mark.parametrize(("seed", "rounds"), [(0, 80), (1, 80), (2, 35), (3, 12), (5, 11)])
def test_a_promised_saving_is_what_the_fix_saves(site, clock, seed, rounds):
    run = Run(seed, clock(), rounds=rounds)
    explained(site, run.records)
    advice = {each["code"]: each["saved_cost"] for each in site.get("/api/v1/tools/push/shell")["advice"]}
    capped, trimmed = (
        run.cost - Run(seed, clock(), rounds=rounds, **fix).cost for fix in ({"cap": 1000}, {"trim": 10})
    )
    assert float(advice.get("fewer_fields") or 0) == approx(capped, rel=0.05)
    assert float(advice.get("trim_results") or 0) == approx(max(trimmed, 0), rel=0.1)


def test_a_loop_that_trims_is_followed(site, clock):
    run = Run(1, clock(), trim=10)
    got = explained(site, run.records)
    assert float(got["breakdown"]["results"]["cost"]) == approx(run.parts["results"], rel=0.1)
    assert "trimming" in got["cache_loss"]["causes"]


def test_sub_agents_in_one_session_are_kept_apart(site, clock):
    main, helper = Run(0, clock()), Run(1, clock() + 3)
    for record in helper.records:
        record["id"] += "-helper"
        record["prompt"] |= {
            "system": "other",
            "messages": [f"h{each}" for each in record["prompt"]["messages"]],
        }
    clock.advance(3)
    got = explained(site, sorted(main.records + helper.records, key=lambda record: record["time"]))
    assert float(got["cache_loss"]["cost"]) == approx(main.loss.total() + helper.loss.total(), rel=0.01)
    assert float(got["breakdown"]["results"]["cost"]) == approx(
        main.parts["results"] + helper.parts["results"], rel=0.02
    )


def test_the_parts_are_in_the_metrics_too(site, clock):
    got = explained(site, Run(0, clock(), agent="coder").records)
    scrape = site.get("/metrics")
    series = 'turnmeter_part_cost_total{agent="coder",part="results",server="push"}'
    assert f"{series} {got['breakdown']['results']['cost']}" in scrape
    assert 'turnmeter_cache_loss_cost_total{agent="coder",cause="pause",server="push"}' in scrape


@pytest.mark.parametrize("server", ["push", "main"])
def test_a_change_to_a_more_expensive_model_is_the_cause(server):
    session = Watched(
        server, prices={"small": {"input": 0.1, "output": 0.4}, "large": {"input": 30, "output": 120}}
    )
    for turn in range(1, 11):
        calls = [kept("lookup", 400)] if turn == 2 else []
        session.turn(
            reading(5000 + 400 * (turn > 1), model="small" if turn < 6 else "large", output=99), calls=calls
        )
    assert next((cause.kind, cause.turn) for cause in session.causes()) == ("model", 6)


@pytest.mark.parametrize("server", ["push", "main"])
def test_every_miss_counts(server):
    session = Watched(server)
    for turn in range(1, 11):
        session.turn(reading(100_000, cached=99_000 * (2 <= turn <= 4)))
    (main, *_), (finding, *_) = session.causes(), session.findings()
    assert (main.kind, main.cost / 1e9, main.turn) == ("cache", approx(1.07, abs=0.011), 5)
    assert finding.kind == "cache_break"


def test_reads_that_fall_while_the_prompt_shrinks_a_little_are_a_break():
    session = Watched("push")
    for prompt, cached in ((27_000, 0), (28_000, 26_496), (27_500, 2432)):
        session.turn(reading(prompt, cached=cached))
    assert [finding.tokens for finding in session.findings("cache_break")] == [27_500 - 2432]


@pytest.mark.parametrize(("hours", "cause"), [(2, "unknown"), (13, "pause")])
def test_a_pause_is_the_cause_only_once_a_twelve_hour_write_has_expired(site, clock, hours, cause):
    written = {"cache_write_tokens": 50_000, "cache_write_tokens_details": {"ttl_12h_tokens": 50_000}}
    usage = {"input_tokens": 50_000, "output_tokens": 10, "input_tokens_details": written}
    record = {"session": "s", "provider": "openai", "model": "gpt-5", "usage": usage}
    got = explained(site, [record | {"id": f"r{ago}", "time": clock() - ago * 3600} for ago in (hours, 0)])
    assert list(got["cache_loss"]["causes"]) == [cause]


def test_a_prompt_that_was_never_cached_loses_nothing():
    session = Watched("push")
    for _ in range(5):
        session.turn(reading(30_000), gap=400)
    assert (session.state.breaks, session.causes()[0].kind) == ({}, "instructions")
    assert session.causes()[0].fix.startswith("Have the provider cache them.")


@pytest.mark.parametrize(
    ("turns", "output", "kinds"), [(8, 100, []), (8, 3000, ["output"]), (60, 100, ["rounds"])]
)
def test_an_ordinary_session_has_no_cause(turns, output, kinds):
    session = Watched("push")
    for turn in range(turns):
        session.turn(
            reading(1800 + 150 * (turn > 1) + 20 * turn, output=output), calls=[kept("a", 150)] * (turn == 2)
        )
    assert [cause.kind for cause in session.causes()] == kinds


def test_many_small_results_outweigh_one_large_one(site, clock):
    def loop(name, tool, sizes):
        turns = [facts.turn(clock(), facts.reading(2500, 50), source="push")]
        for at, size in enumerate(sizes, 1):
            used = facts.reading(2500 + 50 * at + sum(sizes[:at]), 50)
            turns.append(
                facts.turn(clock(), used, source="push", tool_events=(facts.result(tool, size, clock()),))
            )
        return facts.session(name, *turns)

    site.book(
        *(loop(f"s{n}", "search_kb", [900] * 4) for n in range(30)),
        loop("one", "export", [9000]),
        server="push",
    )
    assert '<p class="name"><a href="/tools/push/search_kb">' in site.get("/")


def test_an_open_turn_does_not_dilute_the_share(site, clock):
    first = facts.turn(clock(), facts.reading(2000), tool_events=(facts.result("report", 3000, clock()),))
    second = {"id": "t", "source": "logs"}
    site.book(
        facts.session(
            "s", first, facts.turn(clock(), facts.reading(40_000, requests=8), close=False, **second)
        )
    )
    while_open = site.get("/api/v1/sessions/main/s")["blame"]
    site.book(facts.session("s", facts.turn(clock(), id="t")))
    assert while_open == site.get("/api/v1/sessions/main/s")["blame"]
    assert while_open["share"] > 0.55


def test_the_state_stays_small_however_long_the_loop():
    session, results, sizes = Watched("push"), [], []
    for turn in range(1500):
        results.append(ToolResult(f"tool_{turn % 40}", 100 + turn % 7 * 300, turn))
        prompt = prompt_of(
            system="s", tools="t", messages=tuple(map(str, range(turn + 1))), results=tuple(results[-50:])
        )
        session.turn(
            reading(5000 + 900 * turn), calls=[kept(results[-1].tool, results[-1].tokens)], prompt=prompt
        )
        sizes.append(len(session.stored))
    assert max(sizes) < 8000
    assert sizes[-1] < sizes[700] * 1.15
