import pytest

from tests.support.notices import message, notice
from tests.support.receivers import Answer
from turnmeter.errors import TryLater


@pytest.fixture
def session(receiver):
    """The session `s1` of a server that answers GET and PATCH as Parlant does."""
    session = {"id": "s1", "mode": "auto", "labels": ["vip"], "metadata": {"theirs": 1}}

    def answer(request):
        if request.path == "/healthz":
            return Answer(200, {"status": "healthy"})
        if request.path != "/sessions/s1":
            return Answer(404, {"detail": "Session not found"})
        if request.method == "PATCH":
            session["mode"] = request.json.get("mode", session["mode"])
            session["labels"] += request.json.get("labels", {}).get("upsert", [])
            session["metadata"] |= request.json["metadata"]["set"]
        return Answer(body=session)

    receiver.default = answer
    return session


@pytest.fixture
def action(sender, receiver, session):
    return lambda **config: sender(servers=[{"url": receiver.url}], type="parlant", **config)


@pytest.mark.parametrize(
    ("config", "mode", "labels"),
    [
        ({}, "auto", ["vip", "turnmeter-alert"]),
        ({"label": "expensive"}, "auto", ["vip", "expensive"]),
        ({"action": "manual"}, "manual", ["vip"]),
        ({"action": "manual", "label": "expensive"}, "manual", ["vip", "expensive"]),
    ],
)
async def test_actions(action, session, config, mode, labels):
    await action(**config).send(message())
    assert (session["mode"], session["labels"]) == (mode, labels)


@pytest.mark.parametrize("crashed", [False, True], ids=["recorded", "crashed before recording"])
async def test_a_persons_change_is_never_undone(action, session, crashed):
    refs = await action(action="manual", label="expensive").send(message())
    session |= {"mode": "auto", "labels": []}
    if not crashed:
        session["metadata"] = {}
    again = message(external_ref=None if crashed else refs[notice().key], delivery="2")
    await action(action="manual", label="expensive").send(again)
    assert (session["mode"], session["labels"]) == ("auto", [])


async def test_an_alert_that_fires_anew_acts_anew(action, session):
    await action(action="manual").send(message())
    session["mode"] = "auto"
    await action(action="manual").send(message(key="another"))
    assert session["mode"] == "manual"


@pytest.mark.parametrize(
    "changes",
    [
        {"early": True},
        {"state": "resolved"},
        {"state": "fired_and_resolved"},
        {"per": "tool"},
        {"server": "push"},
        {"session": "deleted"},
    ],
    ids=str,
)
async def test_when_it_does_not_act(action, receiver, changes):
    await action(action="manual").send(message(**changes))
    assert "PATCH" not in [request.method for request in receiver.requests]


async def test_a_dry_run_logs_once_and_changes_nothing(action, session, caplog):
    dry = action(action="manual", dry_run=True)
    await dry.send(message(external_ref=(await dry.send(message()))[notice().key]))
    assert (session["mode"], session["metadata"]) == ("auto", {"theirs": 1})
    assert caplog.messages == [
        "ops: dry run, would set manual mode on session 's1' of main, for rule session-cap"
    ]


async def test_an_outage_is_tried_later_and_a_wrong_key_is_final(action, receiver):
    receiver.answer(503)
    with pytest.raises(TryLater):
        await action().send(message())
    receiver.answer(body={"id": "s1"})
    receiver.answer(403, {"detail": "Forbidden"})
    with pytest.raises(TryLater, match="key"):
        await action().send(message())


async def test_the_doctor_never_acts(action, sender, receiver):
    destinations = action(), action(dry_run=True), sender(type="parlant")
    assert [(await each.check(True))[0].status for each in destinations] == ["ok", "warning", "problem"]
    assert receiver.requests == []
