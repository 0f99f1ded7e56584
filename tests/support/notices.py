"""Notices for the tests of destinations."""

from turnmeter.alerts.destinations.base import Message, Notice


def notice(session="s1", **changes):
    fields = {
        "key": f"alert-{session}",
        "delivery": "1",
        "rule": "session-cap",
        "kind": "spend",
        "per": "session",
        "subject": f"main/{session}",
        "severity": "critical",
        "title": f"Session `{session}` spent $2.10 of $2.00",
        "lines": ("Agent `support` on server `main`.",),
        "cause": "`local:fetch_report` keeps 3,400 tokens in the history.",
        "fix": "Give its result the `response` lifespan.",
        "link": f"https://turnmeter.example.com/sessions/main/{session}",
        "value": "2.1",
        "limit": "2",
        "unit": "USD",
        "server": "main",
        "session": session,
        "agent": "support",
        "started": 1796119140.0,
    }
    return Notice(**fields | changes)


def message(*notices, **changes):
    notices = notices or (notice(**changes),)
    return Message(notices[0].rule, notices)
