"""What the figures of each kind of Parlant leave out, and what can be done about it there."""

from turnmeter.ledger.servers import ServerRow
from turnmeter.sources.parlant.records import UsageSource
from turnmeter.sources.parlant.sessions import ParlantVersion

_PLUGIN_LOADS_IN = "3.3."
_CANCELLED = "Requests that were cancelled in flight, so a cancelled turn is a lower bound."
_EARLIER = "Turns from before the server began to record usage."
_WITH_PLUGIN = ("The exact usage of requests that were cancelled in flight, which is estimated.", _EARLIER)
_MISSES = {
    UsageSource.RECORD: (_CANCELLED,),
    UsageSource.METADATA: (_CANCELLED, _EARLIER),
    UsageSource.LOGS: (
        _CANCELLED,
        "Start-up work, such as the evaluation of guidelines, which comes before the log stream opens.",
        "Embedding requests, and adapters that log no usage.",
        "The sizes of context variables and of retrievers' results, so neither is named as a cause.",
        "Whatever is spent while the log stream is not connected.",
    ),
}
_NO_USAGE = (
    "All usage so far. Parlant 3 gives it only on the log stream, with some adapters. "
    "On 3.3 it also comes through the plug-in that `turnmeter plugin` prints."
)
_NO_LISTING = (
    "Sessions that have no turn while the log stream is connected, and the one in which the plug-in saves "
    "start-up work: listing them is refused."
)
_NO_LOGS = "What only the log stream tells, such as results that last for one response: `logs` is off."


def misses(
    source: str | None, kind: str | None, *, logs: bool, listing_refused: bool = False
) -> tuple[str, ...]:
    """`logs` is the setting."""
    missed: tuple[str, ...] = ()
    if kind == ParlantVersion.PARLANT3 and source != UsageSource.LOGS:
        missed = _WITH_PLUGIN if source else (_NO_USAGE,)
    elif source:
        missed = _MISSES[UsageSource(source)]
    return missed + (_NO_LOGS,) * (not logs) + (_NO_LISTING,) * listing_refused


def version_of(row: ServerRow | None) -> str | None:
    return (row.progress or {}).get("version") if row else None


def loads_plugin(version: str | None) -> bool:
    """A version that is not known is taken to be the current one."""
    return version is None or version.startswith(_PLUGIN_LOADS_IN)


def plugin_advice(version: str | None) -> str:
    if not loads_plugin(version):
        return (
            f"Parlant {version} cannot load Turnmeter's plug-in, so only a move to Parlant 3.3 can mend this."
        )
    return (
        "Run `turnmeter plugin > turnmeter_plugin.py` beside your application, and start that with "
        "PARLANT_SDK_MODULE=turnmeter_plugin (docs/parlant.md#the-plug-in)."
    )


def why_no_usage(row: ServerRow) -> str | None:
    if row.kind != ParlantVersion.PARLANT3 or not row.sessions or row.totals.input_tokens:
        return None
    otherwise = ", or add the plug-in that `turnmeter plugin` prints" if loads_plugin(version_of(row)) else ""
    return (
        f"{row.name} is a stock Parlant 3, which stores no usage, so its costs are unknown. "
        f"Run `turnmeter serve` beside it to meter turns as they happen{otherwise}."
    )
