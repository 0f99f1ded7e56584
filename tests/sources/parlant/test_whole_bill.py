"""What Parlant 4 spends or does outside a plain, priced record."""

import json
from dataclasses import replace

import pytest

from tests.support.following import AGENT, assert_equals_bill
from tests.support.parlant4.turns import Tool, Turn, play
from tests.support.web import Site
from turnmeter.ledger.exports import all_series
from turnmeter.ledger.sessions import Position
from turnmeter.sources.parlant.sessions import ParlantVersion, read_session
from turnmeter.sources.tokenizer import count_tokens

UNPRICED = replace(AGENT, model="acme:large", helper_model=None)  # Parlant has no price for it, but we have.
BUREAU = Tool("bureau", charge="1.50")


def tool_cost(rig):
    return sum(charge.cost for charge in rig.charges if charge.provider == "tool") / 10**9


@pytest.mark.parametrize("agent", [UNPRICED, AGENT], ids=["costs is null", "the record has it too"])
@pytest.mark.parametrize("wait", [0, 4, 30], ids=["at once", "before the record", "closed before the record"])
@pytest.mark.parametrize("lifespan", ["session", "response"])
async def test_a_tool_s_own_charge_counts_once(rig, sim, session, agent, wait, lifespan):
    session.agent = agent
    turn = Turn(sim, session).begin().call(replace(BUREAU, lifespan=lifespan)).call(BUREAU).reply()
    await rig.wait(wait)
    turn.save()
    assert (session.usage[turn.trace]["costs"] is None) == (agent is UNPRICED)
    await rig.wait(10)
    await rig.start()  # After a restart, the record is read again.
    play(sim, session)
    await rig.wait(10)
    assert tool_cost(rig) == 3
    with rig.ledger.read() as tx:
        inputs = [each.slots[0] for (name, _), each in all_series(tx).items() if "turn.input" in name]
    assert sum(inputs) == rig.totals.input_tokens
    assert rig.totals.cost == sum(charge.cost for charge in rig.charges) > 3 * 10**9


@pytest.mark.parametrize(
    ("detail", "reason", "badge"),
    [
        ({"session_mode": "manual"}, "handed_off", "handed off"),
        ({"cost_control": {"circuit_breaker": "open", "scope": "session"}}, "budget_denied", "denied by"),
    ],
)
async def test_a_turn_that_stops_with_no_record_cost_nothing_and_says_why(
    rig, sim, session, clock, detail, reason, badge
):
    Turn(sim, session).status("ready", **detail)
    await rig.wait(30)
    site = Site(rig.ledger, clock)
    (turn,) = site.get(f"/api/v1/sessions/main/{session.id}")["timeline"]
    assert (turn["cost"], turn["stop_reason"], turn["unmetered_turns"]) == ("0", reason, 0)
    assert turn["closed"]
    assert not turn["warmup"]
    assert badge in site.get(f"/sessions/main/{session.id}")


@pytest.mark.parametrize("agent", [UNPRICED, AGENT], ids=["unpriced", "priced"])
@pytest.mark.parametrize("wait", [0, 10], ids=["read together", "read step by step"])
async def test_a_background_tool_and_its_follow_up_are_part_of_their_turn(rig, sim, session, agent, wait):
    session.agent = agent
    first = play(sim, session, BUREAU)
    await rig.wait(wait)
    background = Turn(sim, session, follows=first).run(replace(BUREAU, tokens=3400, lifespan="session"))
    await rig.wait(wait)
    background.save()
    follow_up = Turn(sim, session, follows=first).reply()
    await rig.wait(wait)
    follow_up.save()
    await rig.wait(20)
    await rig.start()
    second = play(sim, session)
    await rig.wait(10)

    assert list(rig.turns) == [first.trace, second.trace]
    if agent is UNPRICED:
        del sim.bill["cost"]
    assert_equals_bill(rig, sim)
    assert tool_cost(rig) == 3
    assert rig.findings == {("oversized_result", "local:bureau"): 1}
    assert rig.turns[second.trace].totals.replayed_tokens >= 3400


async def test_a_follow_up_whose_turn_is_not_to_be_found_is_a_turn_of_its_own(rig, sim, session):
    Turn(sim, session, follows=Turn(sim, session)).reply().save()
    await rig.wait(10)
    assert (rig.totals.turns, rig.totals.cost) == (1, sim.bill["cost"])


@pytest.mark.parametrize("wrap", [str, lambda text: {"text": text}], ids=["text", "object"])
def test_a_result_in_japanese_is_measured_as_the_model_receives_it(sim, wrap):
    text = "ご注文の商品は本日発送されました。到着まで二日ほどお待ちください。" * 25
    session = sim.open_session(AGENT)
    play(sim, session, Tool("lookup"))
    (call,) = next(event for event in session.events if event["kind"] == "tool")["data"]["tool_calls"]
    call["result"]["data"] = wrap(text)

    def size(kind):
        (turn,) = read_session("s", {}, session.events, Position(), kind, count_tokens, 0).update.turns
        return turn.tool_events[0].tokens

    assert size(ParlantVersion.PARLANT4) == pytest.approx(count_tokens(text), abs=5)
    assert (
        size(ParlantVersion.PARLANT4_ALPHA) == count_tokens(json.dumps(wrap(text))) > 3 * count_tokens(text)
    )
