"""The roll-ups as they are stored, and as plain sums of the detail say that they should be."""

import math
from collections import Counter, defaultdict

from msgspec.structs import asdict, astuple
from sqlalchemy import select

from turnmeter.ledger import rollups, turns
from turnmeter.ledger import schema as r
from turnmeter.ledger.schema import findings, sessions
from turnmeter.ledger.sql import fetch
from turnmeter.model.times import DAY

SHARES = {"first": "first_send", "cap": "cap_saves", "trim": "trim_saves"}


def all_turns(tx):
    """Each turn with the row of its session."""
    rows = fetch(tx, select(sessions))
    found = turns.in_places(tx, [(row["pk"], 0, row["last_place"]) for row in rows])
    return [(row, turn) for row in rows for turn in found[row["pk"]]]


def _comparable(rows):
    kept = ((key, {name: figure for name, figure in sums.items() if figure}) for key, sums in rows)
    return {key: sums for key, sums in kept if sums}


def stored_rollups(ledger, since=0, which=None):
    """By default, the sums that go by time. A session's id stands for its key."""
    with ledger.read() as tx:
        ids = dict(tx.execute(select(sessions.c.pk, sessions.c.id)).all())

        def keyed(rollup, row):
            row |= {"session_pk": ids.get(row.get("session_pk")), "labels": tuple(row.get("labels", ()))}
            key = tuple(row.get(name) for name in (*rollup.key, *rollup.details, "width", "start"))
            return key, {name: row[name] for name in (rollup.amounts if which else rollup.added)}

        return {
            rollup.table.name: _comparable(
                keyed(rollup, row)
                for row in fetch(tx, select(rollup.table))
                if row.get("start", since) >= since
            )
            for rollup in which or r.ROLLUPS
            if which or rollup.keep
        }


def recomputed(ledger):
    sums = {rollup: defaultdict(Counter) for rollup in r.ROLLUPS if rollup.keep}

    def add(tables, time, names, **amounts):
        for rollup in tables:
            for width in rollup.keep:
                start = days.day_of(time).start if width == DAY else time // width * width
                sums[rollup][*(names[name] for name in (*rollup.key, *rollup.details)), width, start].update(
                    amounts
                )

    with ledger.read() as tx:
        days, of_tools = rollups.calendar(tx), (r.TOOL_DAYS, r.TOOL_SESSIONS)
        for session, turn in all_turns(tx):
            place = {"server": session["server"], "session_pk": session["id"]}
            for time, owner, charge, *_ in map(astuple, turn.charges):
                names = place | owner._asdict() | asdict(charge)
                spend, by_owner = charge.spend._asdict(), (r.SPEND_BY_AGENT, r.SPEND_BY_CUSTOMER)
                add(by_owner, time, names | {"labelled": 0, "labels": ()}, **spend)
                add(by_owner if owner.labels else (), time, names | {"labelled": 1}, **spend)
                add([r.SPEND_BY_SESSION], time, names, **spend)
            names = place | turn.owner._asdict() | {"agent_id": turn.owner.agent_key}
            add([r.GAPS], turn.time, names, turns=int(turn.closed and turn.totals.has_gaps))
            for kind, name, model, tokens, _, _, cost in map(astuple, turn.breakdown.shares):
                own = names | {"kind": kind.replace("first", "replay"), "name": name, "model": model}
                tables = () if kind in ("cap", "trim") else (r.SHARES_BY_AGENT, r.SHARES_BY_CUSTOMER)
                add(tables, turn.time, own, tokens=tokens, cost=cost or 0)
            for call in turn.calls:
                size, own = call.tokens or 0, names | {"tool": call.tool}
                kept = {"kept_calls": int(call.kept), "kept_tokens": size * call.kept}
                add(of_tools, turn.time, own, calls=1, result_tokens=size, **kept)
                if size:
                    add(
                        [r.TOOL_SIZES],
                        turn.time,
                        own | {"bucket": 2 ** math.ceil(math.log2(size))},
                        results=1,
                        tokens=size,
                    )
            for kind, tool, _, tokens, _, _, cost in map(astuple, turn.breakdown.shares):
                if kind == "replay" and tool:
                    figures = {"replay_cost": cost or 0, "unpriced_replayed_tokens": tokens * (cost is None)}
                    add(of_tools, turn.time, names | {"tool": tool}, replayed_tokens=tokens, **figures)
                elif kind in SHARES and tool:
                    figures = {f"{SHARES[kind]}_tokens": tokens, f"{SHARES[kind]}_cost": cost or 0}
                    add(of_tools, turn.time, names | {"tool": tool}, **figures)
        for row in fetch(tx, select(findings).where(findings.c.tool != "")):
            add([r.TOOL_DAYS], row["time"], row, findings=1)
    return {rollup.table.name: _comparable(rows.items()) for rollup, rows in sums.items()}
