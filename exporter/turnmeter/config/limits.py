"""Settings for the sizes at which something becomes a finding."""

from turnmeter.config.values import Count, Section, Size


class Thresholds(Section):
    """Parlant 4's own figures are the defaults."""

    session_result_tokens: Count = 1000
    result_tokens: Count = 2000
    auto_result_tokens: Count = 1000
    variable_tokens: Count = 1000
    payload_cap_kb: Count = 16


class ContextLimit(Section):
    tokens: Count = 262_144
    warn_tokens: Count = 150_000
    request_bytes: Size = 2_000_000
    messages: Count = 500
