"""The spellings under which one model is known. A name is never matched by its prefix."""

import re
from collections.abc import Iterator

from turnmeter.pricing.providers import catalog_provider

_DATE = r"[-@]20\d\d-?(?:0[1-9]|1[0-2])-?[0-3]\d"
# What marks a release of a model, as against another model: a date, `-latest`, Google's `-001`, Bedrock's
# `-v1:0`, and the owner and job of an OpenAI fine-tune.
_RELEASE = re.compile(rf"(.+?)(?:{_DATE}|[-@]latest|[-@]00\d|-v\d:\d|-v\d(?={_DATE}$){_DATE})")
_FINE_TUNE = re.compile(r"(ft:[^:]+):.*")
# The catalog's own rule must accept the whole name as well, so these looser marks are safe there.
_LISTED_RELEASE = re.compile(r"(.+?)(?:-preview|-\d\d-(?:20)?\d\d|-\d{4}|(?<=\d)-v1|:\d)")
_HEAD = re.compile(r".*?/|[a-z-]+\.(?=[a-z])")


def releases(model: str) -> Iterator[str]:
    """The name, then the name with one mark of its release taken off after another."""
    yield model
    while match := _FINE_TUNE.fullmatch(model) or _RELEASE.fullmatch(model):
        model = match[1]
        yield model


def listed_forms(model: str) -> Iterator[str]:
    """How the catalog might list the name: also without its path, region or vendor. Longest first."""
    while True:
        form = model
        yield form
        while match := (
            _FINE_TUNE.fullmatch(form) or _RELEASE.fullmatch(form) or _LISTED_RELEASE.fullmatch(form)
        ):
            form = match[1]
            yield form
        if not (head := _HEAD.match(model)):
            return
        model = model[head.end() :]


def setting_keys(providers: list[str], model: str) -> Iterator[str]:
    """The keys under which a setting for this model may stand, the most specific first."""
    while True:
        for name in releases(model):
            yield from (f"{provider}:{name}" for provider in providers if provider)
            yield name
        head, slash, model = model.partition("/")
        if not slash:
            return
        providers = [*providers, head, catalog_provider(head)]
