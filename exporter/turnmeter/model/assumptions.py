"""What an estimated cost rests on. The ledger stores each as a short code, such as `tier:scale`."""

from enum import StrEnum

from turnmeter.model.wording import named


class Assumption(StrEnum):
    # A source makes these.
    FIELD = "field"
    USAGE = "usage"
    DECLINED = "declined"
    CACHE = "cache"
    CACHE_WRITE = "cache_write"  # The pricer drops it where a write costs no more than other input.
    DROPPED = "dropped"
    # The pricer makes these.
    TIER = "tier"
    REGION = "region"
    UNIT = "unit"
    RELEASE = "release"
    SELLER = "seller"
    MEAN = "mean"

    def about(self, name: str) -> str:
        return f"{self}:{name}"


_TEXTS: dict[str, str] = {
    Assumption.FIELD: "the usage has a count in {name} that Turnmeter does not understand",
    Assumption.USAGE: "the provider gave no count for some of the usage",
    Assumption.DECLINED: "an attempt was declined before any output, which is billed only in some cases",
    Assumption.CACHE: "the span has no cache counts, so all input is priced as uncached",
    Assumption.CACHE_WRITE: "the span has no count of cache writes, which cost more than other input",
    Assumption.DROPPED: "the span has dropped attributes, which may have held counts",
    Assumption.TIER: "no sure price is known for the service tier {name}",
    Assumption.REGION: "no price is known for the region {name}",
    Assumption.UNIT: "no price is known for {name}",
    Assumption.RELEASE: "the catalog lacks this release of the model",
    Assumption.SELLER: "the catalog lacks this seller's price, so the maker's was used",
    Assumption.MEAN: "several requests were priced by their mean size",
}


def assumption_text(code: str) -> str:
    kind, _, name = code.partition(":")
    return _TEXTS.get(kind, "it rests on an assumption that was not recorded").format(name=named(name))
