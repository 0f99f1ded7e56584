"""The errors that cross layers. Their messages are safe to show: no secret and no customer content."""


class UserError(Exception):
    """Something the operator can put right. The message names the cause and the fix."""


class BadRecord(ValueError):
    """One piece of outside data makes no sense. It is counted and skipped, and its neighbours go on."""


class Unreadable(Exception):
    """From here on there is no telling where a record begins."""


class TryLater(Exception):
    """A request failed in a way that another attempt may mend."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Rejected(Exception):
    """The other side refused for good."""
