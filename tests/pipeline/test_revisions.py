from hypothesis import given
from hypothesis import strategies as st

from turnmeter.model.usage import Charge, ModelUsage, Origin, Usage, usage_beyond

COUNTS = st.integers(0, 50)
USAGES = st.builds(lambda n, a, b, c, d, out: Usage(n, a + b + c + d, b, c + d, d, out), *[COUNTS] * 6)
BY_MODEL = st.dictionaries(st.sampled_from("abc"), USAGES, min_size=1)


@given(BY_MODEL, BY_MODEL)
def test_the_larger_of_two_accounts_is_booked_however_they_name_the_models(before, now):
    booked = [Charge("", model, usage, None, Origin.UNPRICED) for model, usage in before.items()]
    added = usage_beyond([ModelUsage("", *item) for item in now.items()], booked)
    for name in ("requests", "input_tokens", "output_tokens"):
        had, told, more = (
            sum(getattr(u, name) for u in usages) for usages in (before.values(), now.values(), added)
        )
        assert had + more == max(had, told)
    assert all(min(usage) >= 0 and usage.uncached_input_tokens >= 0 for usage in added)
