"""Every kind of finding."""

from turnmeter.diagnosis.findings.base import Explanation, FindingKind
from turnmeter.diagnosis.findings.cache_break import CacheBreak
from turnmeter.diagnosis.findings.context_limit import NearContextLimit
from turnmeter.diagnosis.findings.demoted_result import DemotedResult
from turnmeter.diagnosis.findings.oversized_result import OversizedResult
from turnmeter.diagnosis.findings.oversized_variable import OversizedVariable
from turnmeter.diagnosis.findings.payload_cap import PayloadCap
from turnmeter.diagnosis.findings.replay_growth import ReplayGrowth
from turnmeter.diagnosis.findings.tool_error import ToolError
from turnmeter.diagnosis.findings.tool_timeout import ToolTimeout
from turnmeter.model.findings import Finding
from turnmeter.model.sources import SourceProfile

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
