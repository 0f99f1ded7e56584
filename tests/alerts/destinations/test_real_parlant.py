from tests.support.notices import message
from tests.support.parlant3.server import Parlant


async def test_real_parlant_stops_replying_until_a_person_hands_the_session_back(sender, tmp_path):
    with Parlant(tmp_path) as parlant:
        session = parlant.session(metadata={"theirs": 1})
        stop = sender(servers=[{"url": parlant.url}], type="parlant", action="manual", label="over-budget")
        await stop.send(message(session=session))
        stopped = parlant.read(session)
        assert (stopped["mode"], stopped["labels"]) == ("manual", ["over-budget"])
        assert stopped["metadata"]["theirs"] == 1

        parlant.post(session)
        parlant.finish(session)
        assert [event["source"] for event in parlant.events(session)] == ["customer"]

        parlant.http.patch(f"/sessions/{session}", json={"mode": "auto"}).raise_for_status()
        await stop.send(message(session=session))  # As after a crash: the ledger has no external_ref.
        parlant.say(session)
        assert ("message", "ai_agent") in [(e["kind"], e["source"]) for e in parlant.events(session)]
