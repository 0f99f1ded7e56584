"""Checks one Parlant: its kind, the key, where its usage comes from, and its log streams."""

import asyncio
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

from turnmeter.config.settings import Server
from turnmeter.errors import BadRecord, UserError
from turnmeter.jobs import CheckResult, ok, problem, warning
from turnmeter.ledger.charges import ModelUse
from turnmeter.ledger.servers import ServerRow
from turnmeter.ledger.sessions import Position
from turnmeter.model.times import MINUTE, Clock
from turnmeter.model.wording import counted, duration
from turnmeter.sources.parlant import sessions
from turnmeter.sources.parlant.api import Page, ParlantApi, Refused, SourceError
from turnmeter.sources.parlant.sessions import ParlantVersion
from turnmeter.sources.parlant.source import loads_plugin, misses, plugin_advice, version_of
from turnmeter.sources.parlant.streams import Stream, find_streams, subscription
from turnmeter.sources.parlant.turns import ParlantTurn, UsageSource

SESSIONS = 8
_SAVED_AFTER = 30  # Seconds. A turn's usage is saved a little after the turn has ended.
_POLICY = "Install the read policy (docs/parlant.md#production-mode), and set `api_key` to its key."
_SET_UPS = {
    ParlantVersion.PARLANT4: "Parlant 4. Usage comes from each session's `usage` records.",
    ParlantVersion.PARLANT4_ALPHA: "An early alpha of Parlant 4. Usage comes from `metadata.usage`.",
    ParlantVersion.PARLANT3: "Parlant 3 with the plug-in. Usage comes from `metadata.usage`.",
}


@dataclass(slots=True)
class Sample:
    kind: ParlantVersion | None = None  # A server without sessions cannot be told apart.
    turns: list[ParlantTurn] = field(default_factory=list)
    bad_records: int = 0

    def add(self, session_id: str, body: dict[str, Any], events: list[Any], now: float) -> None:
        kind = self.kind or ParlantVersion.PARLANT3
        read = sessions.read_session(session_id, body, events, Position(), kind, lambda _text: 0, now)
        self.turns += read.update.turns
        self.bad_records += len(read.bad_marks) + read.bad_events


async def take_sample(api: ParlantApi, page: Page, now: float) -> Sample:
    """`page` is the listing, newest first."""
    sample, items = Sample(), []
    for entry in page.items:
        try:
            items.append(sessions.read_listed(entry))
        except BadRecord:
            sample.bad_records += 1
    if items:
        sample.kind = sessions.kind_of(items[0].body, listed=True)
    for position, item in enumerate(_one_of_each_agent_first(items)):
        # Parlant 3's listing holds the plug-in's records, at no further cost.
        if sample.kind is ParlantVersion.PARLANT3:
            events = await api.events(item.id, 0) if position < SESSIONS else None
            sample.add(item.id, item.body, events or [], now)
        elif position < SESSIONS and (body := await api.session(item.id)):
            sample.kind = sessions.kind_of(body)
            sample.add(item.id, body, await api.events(item.id, 0) or [], now)
    return sample


def _one_of_each_agent_first(items: list[sessions.ListedSession]) -> list[sessions.ListedSession]:
    """Agents can differ in their models."""
    newest = {str(item.body.get("agent_id")): item.id for item in reversed(items)}
    firsts = set(newest.values())
    return sorted(items, key=lambda item: item.id not in firsts)


async def check_server(
    server: Server, known: ServerRow | None, clock: Clock
) -> tuple[list[CheckResult], list[ModelUse]]:
    """Also gives the usage that it saw. `known` is what the ledger has of the server."""
    try:
        api = ParlantApi(server, clock)
    except UserError as error:
        return [problem(str(error), "Give it the certificate of the CA that signed Parlant's.")], []
    async with aclosing(api):
        try:
            page = await api.page(sort="desc")
        except SourceError as error:
            if isinstance(error, Refused) and error.by_parlant3:
                return await _in_production(api, known), []
            return [problem(str(error))], []
        now = page.server_time or clock()
        results = [ok(f"It lists sessions {'with the key' if server.api_key else 'without a key'}.")]
        results += _check_clock(now - clock())
        try:
            sample = await take_sample(api, page, now)
        except SourceError as error:
            return [*results, problem(f"A session cannot be read. {error}"), *_leak(api)], []
        source = _usage_source(sample)
        is_stock = sample.kind is ParlantVersion.PARLANT3 and source is not UsageSource.METADATA
        version = await api.version() if is_stock else None
        if not loads_plugin(version):
            source = UsageSource.LOGS
        results += [*_describe(server, sample.kind, source, version), *_check_records(sample, now)]
        results += await _check_streams(api, source)
        results += await _check_agents(api)  # Last, since a refusal must be the key's last outing.
    return results, [ModelUse(used, turn.end or now) for turn in sample.turns for used in turn.usages]


async def _in_production(api: ParlantApi, known: ServerRow | None) -> list[CheckResult]:
    """No session can be found without the listing, so only the ledger can tell of the plug-in."""
    cost = "Only sessions that show on the log stream are read, about 30 a minute, and agents have no names."
    if api.server.api_key is None:
        text = f"Parlant 3 in production refuses to list sessions. {cost}"
        results = [warning(text, _POLICY)]
    else:
        fix = "Set `api_key` to Parlant's PARLANT_MONITOR_KEY (docs/parlant.md#production-mode)."
        results = _leak(api) or [problem(f"Parlant 3 in production refused the key. {cost}", fix)]
    api.key_withdrawn = True
    has_turns = known is not None and known.kind == ParlantVersion.PARLANT3 and known.totals.turns
    source = UsageSource(known.usage_source) if known and has_turns and known.usage_source else None
    streams = await _check_streams(api, UsageSource.LOGS)
    if api.server.logs and any(result.status == "ok" for result in streams):
        text = "The log stream needs no key, and it carries prompts and tool results."
        streams.append(warning(text, "Keep /logs off public networks."))
    if source is None:
        text = "Whether the plug-in is installed cannot be told without a session."
        unknown = warning(text, "Run the doctor again once the service has stored a turn.")
        return [*results, unknown, *streams]
    return [*results, *_describe(api.server, ParlantVersion.PARLANT3, source, version_of(known)), *streams]


def _leak(api: ParlantApi) -> list[CheckResult]:
    if not api.key_withdrawn:
        return []
    text = "Parlant 3 refused the key, and has broadcast it on /logs. The doctor did not send it again."
    return [problem(text, f"Change the key. {_POLICY}")]


def _check_clock(ahead: float) -> Iterator[CheckResult]:
    if abs(ahead) > MINUTE:
        text = f"Its clock is {duration(abs(ahead))} {'ahead of' if ahead > 0 else 'behind'} this machine's."
        yield warning(f"{text} Windows and periods go by its times.", "Synchronise the two clocks.")


def _usage_source(sample: Sample) -> UsageSource | None:
    if sample.kind is ParlantVersion.PARLANT4:
        return UsageSource.RECORD
    if sample.kind is ParlantVersion.PARLANT4_ALPHA or any(turn.source for turn in sample.turns):
        return UsageSource.METADATA
    return UsageSource.LOGS if any(turn.ended for turn in sample.turns) else None


def _describe(
    server: Server, kind: ParlantVersion | None, source: UsageSource | None, version: str | None
) -> Iterator[CheckResult]:
    if kind is None or source is None:
        text = "Parlant 3, with no recent turn to show" if kind else "It has no session to show"
        what = "whether the plug-in is installed" if kind else "its version, or where usage comes from"
        yield warning(f"{text} {what}.", "Hold a conversation, and run the doctor again.")
        return
    missed = "".join(f"\n- {sentence}" for sentence in misses(source, kind, logs=server.logs))
    from_logs = f"Usage comes from the log stream. It misses:{missed}"
    if source is not UsageSource.LOGS:
        yield ok(f"{_SET_UPS[kind]} It misses:{missed}")
    elif loads_plugin(version):
        yield warning(f"Parlant 3 without the plug-in. {from_logs}", plugin_advice(version))
    else:
        yield ok(f"Parlant {version}, which cannot load the plug-in. {from_logs}")


def _check_records(sample: Sample, now: float) -> Iterator[CheckResult]:
    settled = [
        turn
        for turn in sample.turns
        if turn.conversational and turn.ended and not (turn.cancelled or turn.failed)
        if (turn.end or 0) < now - _SAVED_AFTER
    ]
    expected = _usage_source(sample) not in (None, UsageSource.LOGS)
    if expected and settled and max(settled, key=lambda turn: turn.end or 0).source is None:
        fix = "Look in Parlant's log for a failure to save the session."
        if sample.kind is ParlantVersion.PARLANT3:
            fix = "Check that every process has PARLANT_SDK_MODULE, and look for `turnmeter` in its log."
        yield warning("The latest finished turn that was read has no usage record.", fix)
    if sample.bad_records:
        text = (
            f"{counted(sample.bad_records, 'record')} of recent sessions made no sense, and would be skipped."
        )
        yield warning(text, "Check that your application does not write to `metadata.usage`.")


async def _check_streams(api: ParlantApi, source: UsageSource | None) -> list[CheckResult]:
    needed = source is UsageSource.LOGS
    if not api.server.logs:
        if needed:
            return [problem("`logs` is off, so no usage is counted.", "Remove `logs: false`.")]
        return [ok("`logs` is off, so the log stream was not tried.")]
    try:
        streams = await find_streams(api)
    except SourceError as error:
        return [_no_stream(error, needed)]
    return list(await asyncio.gather(*(_subscribe(api, one, needed) for one in sorted(streams, key=str))))


async def _subscribe(api: ParlantApi, stream: Stream, needed: bool) -> CheckResult:
    try:
        # It is closed at once, since a subscriber that does not read holds up Parlant's others.
        async with subscription(api, stream):
            return ok(f"The log stream {stream} accepts a subscriber.")
    except SourceError as error:
        return _no_stream(error, needed)


def _no_stream(error: SourceError, needed: bool) -> CheckResult:
    lost = "usage is missed" if needed else "size warnings and results that last one response are missed"
    fix = "Let WebSockets reach /logs, or name it in `log_urls`."
    otherwise = "" if needed else " To do without, set `logs: false`."
    return problem(f"{error} Without it, {lost}.", fix + otherwise)


async def _check_agents(api: ParlantApi) -> list[CheckResult]:
    try:
        await api.agents()
    except SourceError:
        text = "It does not list its agents, so they go by their ids."
        return [warning(text, "Allow the key to list agents."), *_leak(api)]
    return []
