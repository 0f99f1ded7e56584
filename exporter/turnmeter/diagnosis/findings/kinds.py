"""Every kind of finding."""

from turnmeter.diagnosis.findings.base import Explanation, FindingKind
from turnmeter.diagnosis.findings.of_calls import (
    DemotedResult,
    OversizedResult,
    OversizedVariable,
    PayloadCap,
    ToolError,
    ToolTimeout,
)
from turnmeter.diagnosis.findings.of_turns import CacheBreak, NearContextLimit, ReplayGrowth
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.turns import Finding

FINDING_KINDS: tuple[FindingKind, ...] = (
    OversizedResult(),
    DemotedResult(),
    OversizedVariable(),
    PayloadCap(),
    ToolError(),
    ToolTimeout(),
    ReplayGrowth(),
    CacheBreak(),
    NearContextLimit(),
)

KINDS_BY_NAME = {kind.name: kind for kind in FINDING_KINDS}
CALL_CHECKS = [kind.in_call for kind in FINDING_KINDS if type(kind).in_call is not FindingKind.in_call]
TURN_CHECKS = [kind.in_turn for kind in FINDING_KINDS if type(kind).in_turn is not FindingKind.in_turn]


def explain(finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
    return KINDS_BY_NAME[finding.kind].explain(finding, profile, currency)
