"""The roll-ups as they are stored, and as the detail says that they should be."""

import math

from sqlalchemy import select

from turnmeter.ledger import charges, filters, rollups
from turnmeter.ledger.schema.rollups import ROLLUPS, Entry, Feed, ToolUse
from turnmeter.ledger.schema.usage import findings, sessions, turns
from turnmeter.ledger.sql import fetch
from turnmeter.ledger.tools import ToolUses
from turnmeter.ledger.turns import TurnTools
from turnmeter.model.sessions import Owner
from turnmeter.model.shares import Parts
from turnmeter.model.times import ALL_TIME


def _comparable(rollup, rows, session_ids):
    """A session's key depends on the order of booking, so its id stands for it."""
    found = []
    for row in rows:
        row = {name: row[name] for name in rollup.table.c.keys()}  # noqa: SIM118 (it is no dictionary)
        if "session_pk" in row:
            row |= {"session_pk": session_ids[row["session_pk"]], "labels": list(row.get("labels", ()))}
        if any(row[name] for name in rollup.amounts):
            found.append(row)
    return sorted(found, key=repr)


def _session_ids(tx):
    return dict(tx.execute(select(sessions.c.pk, sessions.c.id)).all())


def stored_rollups(ledger, since=0, which=None):
    """By default, those that go by time."""
    with ledger.read() as tx:
        return {
            rollup.table.name: _comparable(
                rollup,
                [row for row in fetch(tx, select(rollup.table)) if row.get("start", since) >= since],
                _session_ids(tx),
            )
            for rollup in which or ROLLUPS
            if which or rollup.keep
        }


def recomputed(ledger):
    """The roll-ups that go by time, worked out afresh from the charges, turns and findings."""
    with ledger.read() as tx:
        spend = [
            Entry(
                row.time, {**row._asdict(), **row.owner._asdict(), **row.charge._asdict()}, row.charge.spend
            )
            for row in charges.between(tx, ALL_TIME)
        ]
        stamps = {
            (row.session_pk, row.turn_number): row.owner._asdict()
            for row in reversed(charges.between(tx, ALL_TIME))
        }
        tool_use, results, parts = [], [], []
        for row in fetch(
            tx,
            select(turns.c.time, turns.c.tools, turns.c.session_pk, turns.c.number, sessions.c.server).join(
                sessions, sessions.c.pk == turns.c.session_pk
            ),
        ):
            used = TurnTools.load(row["tools"])
            stamp = stamps.get((row["session_pk"], row["number"]), {"release": "", "agent_id": ""})
            row = row | stamp
            uses = ToolUses()
            uses.add_shares(used.shares)
            parts.append(Entry(row["time"], row, Parts.of(used.shares)))
            for call in used.calls:
                uses.add_call(call)
                bucket = 2 ** math.ceil(math.log2(call.tokens))
                results.append(
                    Entry(row["time"], row | {"tool": call.tool, "bucket": bucket}, (1, call.tokens))
                )
            tool_use += [Entry(row["time"], row | {"tool": tool}, use) for tool, use in uses.by_tool.items()]
        tool_use += [
            Entry(row["time"], row | {"session_pk": 0}, ToolUse(findings=1))
            for row in fetch(tx, select(findings))
            if row["tool"]
        ]
        gaps = [
            Entry(
                row["time"],
                row
                | {"agent_id": row["agent_id"] or row["agent"]}
                | stamps.get((row["pk"], row["number"]), {}),
                (1,),
            )
            for row in fetch(
                tx,
                select(turns.c.time, turns.c.number, *sessions.c["pk", "server", *Owner._fields])
                .join(sessions, sessions.c.pk == turns.c.session_pk)
                .where(
                    turns.c.turns > 0,
                    turns.c.lower_bound_turns + turns.c.unmetered_turns + turns.c.unmetered_requests > 0,
                ),
            )
        ]
        feed = Feed(
            gaps=[Entry(time, names | {"labels": tuple(names["labels"])}, one) for time, names, one in gaps],
            spend=spend,
            tool_use=tool_use,
            results=results,
            parts=parts,
            label_filters=filters.current(tx),
        )
        days = rollups.calendar(tx)
        return {
            rollup.table.name: _comparable(
                rollup,
                [
                    dict(zip(rollup.columns, row, strict=True))
                    for row in rollups.rows_of(rollup, rollup.entries(feed), days, rollup.keep)
                ],
                _session_ids(tx),
            )
            for rollup in ROLLUPS
            if rollup.keep
        }
