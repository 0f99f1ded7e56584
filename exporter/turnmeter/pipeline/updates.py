"""What sources report, and how the record of one model request joins what its turn already has."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from msgspec.structs import replace

from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.model.sessions import Owner
from turnmeter.model.turns import Facts, Prompt, StoredCharge, ToolCall, Turn
from turnmeter.model.usage import Charge, ModelUsage, Origin
from turnmeter.pricing.pricer import Pricer


class Receipt(StrEnum):
    """What became of one update."""

    STORED = "stored"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"  # An id came again with usage that is neither the same nor a correction.
    STALE = "stale"  # Someone else stored these events first.
    REFUSED = "refused"  # The database cannot hold it, or one of its turns. The other turns are stored.


@dataclass(slots=True)
class TurnUpdate:
    """One model request. A source whose turns come in several pieces has a subclass with its own `apply`."""

    id: str
    start: float | None = None
    end: float | None = None
    source: str | None = None  # How its usage arrived.
    usages: tuple[ModelUsage, ...] = ()  # Empty if the provider gave none.
    calls: tuple[ToolCall, ...] = ()
    prompt: Prompt | None = None
    lower_bound: bool = False  # `usages` may have missed some usage.
    failed: bool = False
    unnamed: bool = False  # Its session or its owner may yet change.

    @property
    def is_over(self) -> bool:
        return True

    def apply(self, turn: Turn, owner: Owner, analyst: Analyst, now: float) -> Receipt:
        """Changes `turn`, which is blank if the ledger did not have it. New charges belong to `owner`."""
        if turn.closed:
            return self._correct(turn, analyst.pricer)
        for used in self.usages:
            turn.put_charge(analyst.pricer.charge(used, turn.time), owner)
        turn.source = self.source if self.usages else None
        turn.warmup, turn.ended, turn.failed = False, True, self.failed
        turn.lower_bound = self.lower_bound and bool(self.usages)
        turn.facts = Facts(calls=self.calls, prompt=self.prompt, unnamed=self.unnamed)
        turn.add_up(closed=True, unmetered_requests=int(not self.usages))
        return Receipt.STORED

    def _correct(self, turn: Turn, pricer: Pricer) -> Receipt:
        """Counts only rise in the course of a stream, so the larger record stands, whichever comes first.

        Usually only the output rises. A record with less input is another request, unless a stream may
        have been cut. A correction keeps the time and the owner of the first record.
        """
        charges, owner = turn.spent, turn.owner
        new, old = _counts(self.usages), _counts(charges)
        if new <= old and not (new == old and _says_more(self.usages, charges)):
            same_input = all(new[key] == count for key, count in old.items() if key[2] == "input_tokens")
            is_earlier = same_input or self.lower_bound or turn.corrected or not self.usages
            return Receipt.DUPLICATE if is_earlier else Receipt.CONFLICT
        free, corrections = dict(enumerate(charges)), []
        for used in self.usages:
            index = next((at for at, charge in free.items() if charge.model_key == used.model_key), None)
            if index is not None:
                earlier = free.pop(index)
                used = replace(
                    used,
                    service_tier=used.service_tier or earlier.service_tier,
                    extras=used.extras._replace(region=used.extras.region or earlier.extras.region),
                )
            corrections.append((index, pricer.charge(used, turn.time)))
        if free or not new >= old:
            return Receipt.CONFLICT
        if [charge for _, charge in corrections] == charges:
            return Receipt.DUPLICATE
        for index, charge in corrections:
            turn.put_charge(charge, owner, index)
        turn.source, turn.lower_bound, turn.failed = self.source, self.lower_bound, self.failed
        turn.corrected, facts = True, turn.facts
        turn.facts = replace(
            facts, calls=facts.calls or self.calls, prompt=facts.prompt or self.prompt, owner=None
        )
        turn.add_up(closed=True, unmetered_requests=0)
        return Receipt.STORED


@dataclass(slots=True)
class Revision(TurnUpdate):
    """All that is known by now of a stored request, so it may name another model. Its owner stays."""

    def _correct(self, turn: Turn, pricer: Pricer) -> Receipt:
        charges = [pricer.charge(used, turn.time) for used in self.usages]
        owner = turn.owner
        known = turn.facts.prompt
        prompt = self.prompt if self.prompt and (not known or self.prompt.ran) else known
        # Some instrumentations count one token too many. Less than that is a duplicate that has expired.
        is_less = sum(each.usage.tokens for each in charges) < turn.totals.tokens - 1
        if is_less or not charges or (charges, prompt) == (turn.spent, known):
            return Receipt.DUPLICATE
        turn.charges = tuple(StoredCharge(turn.time, owner, charge) for charge in charges)
        turn.source, turn.lower_bound, turn.failed = self.source, self.lower_bound, self.failed
        turn.facts = replace(turn.facts, prompt=prompt, owner=None)
        turn.add_up(closed=True, unmetered_requests=0)
        return Receipt.STORED


def _counts(items: Iterable[ModelUsage | Charge]) -> Counter[tuple[str, str, str]]:
    counts: Counter[tuple[str, str, str]] = Counter()
    for item in items:
        for name, count in (*item.usage._asdict().items(), *item.extras.units):
            counts[item.provider, item.model, name] += count
    return counts


def _says_more(usages: Sequence[ModelUsage], charges: Sequence[Charge]) -> bool:
    """The last chunk of a stream may add only the cost or the service tier."""
    return len(usages) == len(charges) and any(
        (used.reported is not None and charge.origin is not Origin.REPORTED)
        or (used.service_tier and not charge.service_tier)
        or (used.extras.region and not charge.extras.region)
        for used, charge in zip(usages[:1], charges, strict=False)
    )


class EventRange(NamedTuple):
    """The events that an update covers. It is stored only if the ledger still stands at `first`."""

    first: int
    next: int
    spare_message_tokens: int = 0  # Messages that no turn has answered yet.
    last_event: int | None = None  # A digest of the event before `next`, to tell if it is ever replaced.


@dataclass(slots=True)
class SessionUpdate:
    """News of one session. None leaves what the ledger has."""

    id: str
    turns: tuple[TurnUpdate, ...] = ()
    agent: str | None = None  # Its name, or its id where the name cannot be read.
    agent_id: str | None = None
    customer: str | None = None
    release: str | None = None
    labels: tuple[str, ...] | None = None
    server_release: str | None = None  # For turns that are not history, where the session has no release.
    time: float | None = None  # For turns that have no time of their own.
    events: EventRange | None = None
    version: str | None = None  # Changes when the source's copy does, so that a sweep can skip the rest.
    imported: bool = False  # Its turns are history, whatever their time.
    # The session that has its turns so far, which may be this one. They move here, and take this owner.
    moved_from: str | None = None

    def owner_given(self, known: Owner) -> Owner:
        """Whatever the update leaves out stays as it is known."""
        agent_id = self.agent_id or self.agent or known.agent_id
        # An agent keeps the name that it has while its name cannot be read.
        unnamed = self.agent is None and agent_id == known.agent_id
        return Owner(
            agent=known.agent if unnamed else self.agent or agent_id,
            agent_id=agent_id,
            customer=known.customer if self.customer is None else self.customer,
            release=known.release if self.release is None else self.release,
            labels=known.labels if self.labels is None else tuple(sorted(set(self.labels))),
        )
