"""The same conversations on Parlant 3, without and with the advised fix."""

import pytest

from tests.support.parlant3.checks import closed, server
from tests.support.parlant3.server import Parlant
from tests.support.programs import eventually
from tests.support.service import Turnmeter

pytestmark = pytest.mark.timeout(600)
PRICES = {"openai:*": {"input": 2, "cache_read": 0.2, "output": 10}}


def test_the_fix_saves_what_was_promised_and_is_then_reported(tmp_path):
    with (
        Parlant(tmp_path, plugin=True) as parlant,
        Turnmeter(tmp_path, config={"servers": [server(parlant)], "prices": PRICES}) as turnmeter,
    ):
        turnmeter.wait_for_logs()

        def cost_of(sessions, scripts=("", "@fetch_report", "", "", "", ""), **fields):
            ids = [parlant.session(**fields) for _ in range(sessions)]
            turns = [parlant.say(session, script) for session in ids for script in scripts]
            return sum(float(closed(turnmeter, turn)["cost"]) for turn in turns)

        def tool():
            (item,) = turnmeter.get("tools")["items"]
            return turnmeter.get(f"tools/main/{item['tool']}")

        cost_of(1, ("", "@fetch_report"))  # It fills the provider's cache, so that both sides find it alike.
        before = cost_of(3)
        promised = next(each for each in tool()["advice"] if each["code"] == "response_lifespan")
        assert tool()["change"] is None
        after = cost_of(3, customer_id="fixed")

        assert before - after == pytest.approx(float(promised["saved_cost"]), rel=0.1)
        print(f"Promised {promised['saved_cost']}, and saved {before - after:.4f} of {before:.4f}.")
        change = eventually(lambda: tool()["change"])
        assert (change["before"]["kept_ratio"], change["after"]["kept_ratio"]) == (1, 0)
        assert float(change["saved_cost_per_month"]) > 0
        assert "response_lifespan" not in [each["code"] for each in tool()["advice"]]
