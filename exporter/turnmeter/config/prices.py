"""Settings for prices, per million tokens in the ledger's currency."""

from turnmeter.config.values import Amount, Count, Section


class Rates(Section):
    input: Amount
    output: Amount | None = None  # Only an embedder can do without it.
    cache_read: Amount | None = None
    cache_write: Amount | None = None
    cache_write_1h: Amount | None = None


class Tier(Rates):
    """The rates of a whole request whose input is above `above` tokens."""

    above: Count


class Price(Rates):
    tiers: tuple[Tier, ...] = ()
