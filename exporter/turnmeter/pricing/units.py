"""What is billed beside plain tokens. The names are those of genai-prices, and of the `prices` setting."""

from typing import NamedTuple

MODALITIES = ("audio", "image", "video")


class Unit(NamedTuple):
    rate: str
    replaces: str = ""  # The plain rate that has already counted these tokens. Empty for a fee.
    needs_rate: bool = True  # Otherwise providers bill it at the plain rate, unless they list another.


UNITS = {
    # Each count of input leaves out what was read from the cache.
    **{f"input_{kind}_tokens": Unit(f"input_{kind}", "input", kind == "audio") for kind in MODALITIES},
    **{
        f"cache_{kind}_read_tokens": Unit(f"cache_{kind}_read", "cache_read", kind == "audio")
        for kind in MODALITIES
    },
    **{f"output_{kind}_tokens": Unit(f"output_{kind}", "output") for kind in MODALITIES},
    "cache_write_12h_tokens": Unit("cache_write_12h", "cache_write"),
    "output_citation_tokens": Unit("output_citation"),
    **{fee: Unit(fee) for fee in ("web_searches", "social_searches", "storage_searches", "code_executions")},
}
FEES = frozenset({"requests", *(name for name in UNITS if not name.endswith("_tokens"))})  # Per thousand.
