"""The `activity` table: who has spent since the rules last looked."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection, Text, cast, delete, func, select

from turnmeter.ledger import schema as tables
from turnmeter.ledger import sessions
from turnmeter.ledger.charges import owner_of
from turnmeter.ledger.sql import Writer, among, fetch
from turnmeter.model.sessions import Activity, FormerOwner, Owner, SessionSpend
from turnmeter.model.usage import model_key

_queue = tables.activity
_insert = Writer(_queue)
_ENTRIES_PER_NEWS = 5  # Each write adds an entry for each of its sessions.


@dataclass(slots=True)
class News:
    models: set[str] = field(default_factory=set)  # Those that were charged for.
    times: list[float] = field(default_factory=list)  # Of the turns that may raise an alert late.
    moved_from: set[FormerOwner] = field(default_factory=set)


class Waiting(NamedTuple):
    pks: list[int]  # Of the entries, for `dequeue`.
    news: list[Activity]
    sessions: dict[int, SessionSpend]
    is_all: bool  # The queue holds no more.


def enqueue(tx: Connection, news: Mapping[tuple[int, Owner], News]) -> None:
    """The news is by the key of the session and by who spent."""
    rows = (
        (
            *(session_pk, *owner, sorted(each.models)),
            *(min(each.times, default=None), max(each.times, default=None), tuple(each.moved_from)),
        )
        for (session_pk, owner), each in news.items()
    )
    _insert(tx, rows)


def enqueue_since(tx: Connection, since: float) -> None:
    """Puts every session that was active since then before the rules again."""
    news = {(pk, each.session.owner): News() for pk, each in sessions.spends_since(tx, since).items()}
    c = tables.charges.c
    labels = cast(c.labels, Text).label("labels")  # PostgreSQL cannot compare JSON.
    owners = select(c.session_pk, c.agent, c.agent_id, c.customer, c.release, labels, c.provider, c.model)
    for row in fetch(tx, owners.where(c.time >= since).distinct()):
        owner = owner_of(row | {"labels": from_json(row["labels"])})
        own = news.setdefault((row["session_pk"], owner), News())
        own.models.add(model_key(row["provider"], row["model"]))
    enqueue(tx, news)


def waiting(tx: Connection, limit: int) -> Waiting:
    """The oldest entries, as up to `limit` pieces of news. Those of one session and owner make one."""
    oldest = select(_queue).order_by(_queue.c.pk).limit(limit * _ENTRIES_PER_NEWS).subquery().c
    names = [oldest[name] for name in ("session_pk", *Owner._fields[:-1])]
    # PostgreSQL cannot compare JSON.
    lists = [cast(oldest[name], Text) for name in ("labels", "models", "moved_from")]
    keys = func.aggregate_strings(cast(oldest.pk, Text), " ")
    query = select(*names, *lists, func.min(oldest.since), func.max(oldest.until), keys)
    rows = tx.execute(query.group_by(*names, *lists).order_by(func.min(oldest.pk)).limit(limit)).all()
    merged, taken = defaultdict[tuple[int, Owner], News](News), list[int]()
    for session_pk, *owner, labels, models, moved_from, since, until, pks in rows:
        each = merged[session_pk, Owner._make([*owner, tuple(from_json(labels))])]
        each.models.update(from_json(models))
        each.moved_from.update(map(FormerOwner._make, from_json(moved_from)))
        each.times += () if since is None else (since, until)
        taken += map(int, pks.split())
    owners = sessions.spends(tx, {session_pk for session_pk, _ in merged})
    news = [
        Activity(
            session_pk=session_pk,
            session=owners[session_pk].session,
            owner=owner,
            models=tuple(sorted(each.models)),
            time=owners[session_pk].last_time,
            since=min(each.times, default=None),
            until=max(each.times, default=None),
            moved_from=tuple(sorted(each.moved_from)),
        )
        for (session_pk, owner), each in merged.items()
        if session_pk in owners  # Otherwise its turns have moved since.
    ]
    is_all = len(rows) < limit and len(taken) < limit * _ENTRIES_PER_NEWS
    return Waiting(pks=taken, news=news, sessions=owners, is_all=is_all)


def dequeue(tx: Connection, pks: Collection[int]) -> None:
    """It goes by key and not by range, since on PostgreSQL a lower key can be committed later."""
    if pks:
        tx.execute(delete(_queue).where(among(tx, _queue.c.pk, pks)))
