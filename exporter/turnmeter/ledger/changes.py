"""What a booking or a repricing has decided, and the one writer that stores it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

from sqlalchemy import Connection

from turnmeter.config.match import Match
from turnmeter.ledger import activity, charges, filters, findings, rollups, servers, sessions, turns
from turnmeter.ledger.charges import StoredCharge
from turnmeter.ledger.findings import BookedFinding
from turnmeter.ledger.schema.rollups import Entry, Feed
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.tools import ToolUses
from turnmeter.ledger.turns import TurnRow
from turnmeter.model.sessions import Session
from turnmeter.model.shares import Parts, Share
from turnmeter.model.sources import SourceProfile
from turnmeter.model.times import quarter_hour_of
from turnmeter.model.tools import ToolCall
from turnmeter.model.turns import BookedCharge, Receipt, TurnChange
from turnmeter.model.usage import Charge, Spend, Totals, total_of


class Overtaken(Exception):
    """Another process has changed what these changes were worked out from. They must be worked out again."""


@dataclass(slots=True)
class Changes:
    """One server's changes. Rows are added through the methods, which move every total along with them."""

    server: str
    profile: SourceProfile
    time: float
    sessions: dict[str, SessionRow] = field(default_factory=dict)  # As they are to be written, by id.
    turns: list[TurnChange] = field(default_factory=list)  # What metrics and spans are to say.
    receipts: list[Receipt] = field(default_factory=list)  # One for each update, in order.
    findings: list[BookedFinding] = field(default_factory=list)
    _new_turns: list[tuple[str, TurnRow]] = field(default_factory=list)
    _changed_turns: list[tuple[str, TurnRow]] = field(default_factory=list)
    _new_charges: list[BookedCharge] = field(default_factory=list)
    _replaced: list[StoredCharge] = field(default_factory=list)
    _totals: list[Totals] = field(default_factory=list)
    # The differences in spend, each with its time, by who spent on which model in which quarter of an hour.
    _spend: defaultdict[tuple[Session, str, str, int], list[tuple[float, Spend]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    # By who used the tools, and when. Findings count for no session.
    _tool_use: defaultdict[tuple[Session | None, float], ToolUses] = field(
        default_factory=lambda: defaultdict(ToolUses)
    )
    _parts: list[Entry] = field(default_factory=list)
    _gaps: list[Entry] = field(default_factory=list)
    _results: list[Entry] = field(default_factory=list)
    _activity: defaultdict[Session, activity.News] = field(default_factory=lambda: defaultdict(activity.News))

    def add_turn(self, session: SessionRow, turn: TurnRow, before: Totals | None) -> None:
        """`before` is what the ledger has of the turn's totals, and None if the turn is new."""
        difference = turn.totals if before is None else turn.totals.minus(before)
        session.totals = session.totals.plus(difference)
        self._totals.append(difference)
        (self._new_turns if before is None else self._changed_turns).append((session.session.id, turn))

    def add_gap(self, session: Session, time: float, sign: int) -> None:
        """A turn lacks some of its usage or, with a `sign` of -1, no longer does."""
        names = {**session.owner._asdict(), "agent_id": session.owner.agent_key, "server": self.server}
        self._gaps.append(Entry(time, names, (sign,)))

    def add_charge(self, booked: BookedCharge) -> None:
        self._new_charges.append(booked)
        self._add_spend(booked.session, booked.time, booked.charge, booked.charge.spend)

    def replace_charge(self, session_id: str, stored: StoredCharge, charge: Charge) -> None:
        """The difference goes to whoever is stamped on the charge."""
        self._replaced.append(stored._replace(charge=charge))
        session = Session(self.server, session_id, stored.owner)
        self._add_spend(session, stored.time, charge, charge.spend.minus(stored.charge.spend))

    def add_call(self, session: Session, call: ToolCall, time: float) -> None:
        self._tool_use[session, time].add_call(call)
        if call.tokens:
            names = {"server": self.server, "tool": call.tool, "bucket": 1 << (call.tokens - 1).bit_length()}
            self._results.append(Entry(time, names, (1, call.tokens)))

    def add_shares(self, session: Session, shares: Sequence[Share], parts: Parts, time: float) -> None:
        """`session` is as stamped on the turn's charges, and `parts` is the sum of the shares."""
        self._tool_use[session, time].add_shares(shares)
        self._parts.append(Entry(time, {"server": self.server, "agent_id": session.owner.agent_key}, parts))

    def replace_shares(
        self, session: Session, old: Sequence[Share], new: Sequence[Share], time: float
    ) -> None:
        differences = [*(share.taken_back() for share in old), *new]
        self.add_shares(session, differences, Parts.of(differences), time)

    def add_finding(self, booked: BookedFinding) -> None:
        self.findings.append(booked)
        kind = booked.finding.kind
        self._tool_use[None, booked.time].add_findings(kind, booked.finding.tool)
        if booked.session is not None:
            session = self.sessions[booked.session]
            session.findings = {**session.findings, kind: session.findings.get(kind, 0) + 1}

    def tell_rules(self, session: Session, *models: str, time: float | None = None) -> None:
        """With the `time` of a turn, the rules judge it as of that time too."""
        news = self._activity[session]
        news.models.update(models)
        if time is not None:
            news.times.append(time)

    def _add_spend(self, session: Session, time: float, charge: Charge, spend: Spend) -> None:
        self._spend[session, charge.provider, charge.model, quarter_hour_of(time)].append((time, spend))

    def write(self, tx: Connection) -> None:
        """Call it in the server's scope. It takes the same statements, however many rows there are."""
        if not sessions.are_unchanged(tx, self.server, self.sessions):
            raise Overtaken
        pks = sessions.save_sessions(tx, self.server, self.sessions)
        for rows, new in ((self._new_turns, True), (self._changed_turns, False)):
            turns.save_turns(tx, ((pks[session], turn) for session, turn in rows), new=new)
        charges.insert_charges(tx, self._new_charges, pks)
        charges.replace_charges(tx, self._replaced)
        findings.insert_findings(tx, self.server, self.findings, pks)
        rollups.add(tx, self._feed(pks, filters.current(tx)))
        activity.enqueue(tx, {(pks[s.id], s.owner): news for s, news in self._activity.items()})
        totals = total_of(Totals, self._totals)
        new_sessions = sum(not row.pk for row in self.sessions.values())
        servers.add_totals(tx, self.server, self.profile, self.time, totals, new_sessions)

    def _feed(self, pks: Mapping[str, int], matches: Mapping[int, Match]) -> Feed:
        spend = []
        for (session, provider, model, _), parts in self._spend.items():
            times, amounts = zip(*parts, strict=True)
            names = {
                **session.owner._asdict(),
                "agent_id": session.owner.agent_key,
                "owner": session.owner,
                "server": self.server,
                "session_pk": pks[session.id],
                "provider": provider,
                "model": model,
            }
            spend.append(Entry(max(times), names, reduce(Spend.plus, amounts)))
        found = [
            Entry(each.time, {"server": self.server, **each.finding._asdict()}, (1,))
            for each in self.findings
        ]
        tool_use = []
        for (user, time), uses in self._tool_use.items():
            pk, release = (pks[user.id], user.owner.release) if user else (0, "")
            tool_use += [
                Entry(time, {"server": self.server, "tool": tool, "session_pk": pk, "release": release}, use)
                for tool, use in uses.by_tool.items()
            ]
        return Feed(
            spend=spend,
            tool_use=tool_use,
            parts=self._parts,
            gaps=self._gaps,
            results=self._results,
            findings=found,
            label_filters=matches,
        )
