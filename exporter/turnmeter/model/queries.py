"""The questions that people ask about spend and sessions."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from turnmeter.model.times import ALL_TIME, TimeRange

Key = Literal["day", "month", "server", "agent", "customer", "label", "provider", "model", "release"]
KEYS: tuple[Key, ...] = get_args(Key)
Sort = Literal["cost", "last_time", "first_time", "turns", "input_tokens", "replay_cost"]
# The value that a key must have. An empty customer or release stands for usage that has none.
Filters = Mapping[Key, str]


class SpendQuery(NamedTuple):
    by: tuple[Key, ...] = ()
    times: TimeRange = ALL_TIME
    filters: Filters = {}
    label_prefix: str = ""  # By `label`, spend goes to the first of its labels that starts like this.


class SessionQuery(NamedTuple):
    text: str = ""  # Part of an id or a customer.
    label: str = ""
    filters: Filters = {}
    times: TimeRange = ALL_TIME
    sort: Sort = "cost"  # The largest or latest comes first.
    ranks_range: bool = False  # Sessions are ranked by what they cost within `times`, under the filters.
