"""Stock Parlant 3: busy logs, streamed replies and attribution."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.parlant3.checks import assert_equals_bill, billed, closed, server
from tests.support.parlant3.server import Parlant
from tests.support.service import Turnmeter

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def parlant(tmp_path_factory):
    with Parlant(tmp_path_factory.mktemp("stock")) as parlant:
        yield parlant


def test_turns_of_sessions_that_run_side_by_side_are_kept_apart(parlant, tmp_path):
    def converse(script):
        session = parlant.session()
        return [parlant.say(session, script), parlant.say(session)]

    with (
        Turnmeter(tmp_path, config={"servers": [server(parlant)]}) as turnmeter,
        ThreadPoolExecutor(8) as pool,
    ):
        turnmeter.wait_for_logs()
        conversations = pool.map(converse, ["", "@get_balance", "!reject", "@charge_card"] * 2)
        assert_equals_bill(turnmeter, parlant, [turn for turns in conversations for turn in turns], "logs")


def test_a_streamed_reply_names_no_model_so_it_is_unpriced_unless_there_is_a_default(parlant, tmp_path):
    informed = {"servers": [server(parlant, default_model="openai:gpt-4.1")]}
    with (
        Turnmeter(tmp_path / "plain", config={"servers": [server(parlant)]}) as plain,
        Turnmeter(tmp_path / "informed", config=informed) as informed,
    ):
        plain.wait_for_logs()
        informed.wait_for_logs()
        turn = parlant.say(parlant.session("streamer"))

        assert_equals_bill(informed, parlant, [turn], "logs")
        assert closed(informed, turn)["unpriced_tokens"] == 0
        stream = parlant.bill(turn)["gpt-4.1"]
        assert closed(plain, turn)["unpriced_tokens"] == stream["input_tokens"] + stream["output_tokens"]


def test_replayed_tokens_are_within_5_percent_of_what_keeping_the_result_added_to_the_bill(parlant, tmp_path):
    def converse(tool):
        session = parlant.session()
        return [parlant.say(session, script) for script in ["", tool, "", "@get_balance", "", ""]]

    with Turnmeter(tmp_path, config={"servers": [server(parlant)]}) as turnmeter:
        turnmeter.wait_for_logs()
        kept, dropped = converse("@fetch_report"), converse("@search_docs")  # They return the same data.
        assert_equals_bill(turnmeter, parlant, kept + dropped, "logs")

        def replayed(turns, tool):
            replays = [replay for turn in turns for replay in closed(turnmeter, turn)["replays"]]
            return sum(replay["tokens"] for replay in replays if replay["tool"] == f"built-in:{tool}")

        extra = billed(parlant, kept[2:])["input_tokens"] - billed(parlant, dropped[2:])["input_tokens"]
        assert replayed(kept, "fetch_report") == pytest.approx(extra, rel=0.05)
        assert replayed(dropped, "search_docs") == 0
        assert turnmeter.get(f"sessions/main/{kept[0].session}")["blame"]["tool"] == "built-in:fetch_report"
