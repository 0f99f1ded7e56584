"""Service tiers, modalities, fees and discounts in `prices`, and a catalog of the operator's own."""

import json

import pytest

from tests.sources.test_usage_agreement import pushed
from tests.support.bills import CHAT, GPT, TIME, cost_and_assumptions, region, tier
from turnmeter.doctor.prices import check_catalog
from turnmeter.errors import UserError
from turnmeter.model.times import DAY
from turnmeter.pricing.pricer import Pricer
from turnmeter.settings import Settings, validate

PLAIN = {"input": 2, "output": 10}
AUDIO = {"usage": CHAT | {"prompt_tokens_details": {"audio_tokens": 1000}}}
SEARCHES = {"server_tool_use": {"web_search_requests": 3}}


def priced(prices, usage=CHAT, time=TIME, **beside):
    return cost_and_assumptions(pushed(usage, GPT, **beside), time, prices=prices)


@pytest.mark.parametrize(
    ("more", "used", "cost", "assumption"),
    [
        ({"service_tiers": {"Priority": {"input": 4}}}, tier("priority"), "0.1", "tier:priority"),
        ({"service_tiers": {"batch": {"factor": 0.5}}}, tier("batch"), "0.03", "tier:batch"),
        ({"input_audio": 32}, AUDIO, "0.09", "unit:input_audio"),
        ({"fees": {"web_searches": 10}}, SEARCHES, "0.09", "unit:web_searches"),
        ({"regions": {"eu": 1.2}}, region("eu"), "0.072", "region:eu"),
    ],
)
def test_an_entry_prices_what_it_states_and_marks_the_rest(more, used, cost, assumption):
    assert priced({GPT: PLAIN | more}, **used) == (cost, ())
    assert priced({GPT: PLAIN}, **used) == ("0.06", (assumption,))


def test_a_discount_comes_off_list_prices_and_fees_but_not_off_a_stated_cost():
    prices = {"openai:*": {"discount": "20%"}}
    assert priced(prices, **tier("priority"), **SEARCHES) == ("0.344", ())
    assert priced(prices | {GPT: {"discount": 50}}) == ("0.08", ())
    assert priced(prices | {GPT: PLAIN}) == ("0.06", ())
    assert priced({GPT: PLAIN | {"discount": 10}}) == ("0.054", ())
    assert priced(prices, CHAT | {"cost": 1}) == ("1", ())


def test_a_region_can_be_set_for_a_source_that_names_none():
    assert priced({"openai:*": {"region": "EU"}}) == ("0.176", ())


def test_a_tier_before_the_catalog_knew_it_is_an_estimate_at_the_later_price():
    assert priced({}, time=TIME - 60 * DAY, **tier("priority")) == ("0.4", ("tier:priority",))


@pytest.mark.parametrize("entry", [{}, {"output": 3}, {"discount": 100}, {"fees": {"searches": 1}}])
def test_an_entry_that_says_too_little_or_too_much_is_refused(entry):
    with pytest.raises(UserError, match=r"prices\.m"):
        validate({"prices": {"m": entry}}, {})


MODEL = {
    "id": "next",
    "match": {"equals": "next"},
    "price_comments": "Rates verified on 2026-11-01.",
    "prices": {
        "input_mtok": {"base": 1, "tiers": [{"start": 10_000, "price": 2}]},
        "output_mtok": 0.1,
        "new_kcount": 1,
    },
    "price_variants": [{"when": {"service_tier": "flex"}, "prices": {"input_mtok": 0.5}}],
}
CATALOG = {"units": {}, "providers": [{"id": "acme", "name": "Acme", "api_pattern": "x", "models": [MODEL]}]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_newer_catalog_is_used_and_dated(tmp_path, encoding):
    (path := tmp_path / "data.json").write_text(json.dumps(CATALOG), encoding)
    assert cost_and_assumptions(pushed(CHAT, "acme:next"), price_catalog=path) == ("0.0402", ())
    assert cost_and_assumptions(pushed(CHAT, "acme:next", **tier("flex")), price_catalog=path) == (
        "0.0102",
        (),
    )
    fresh, old = (check_catalog(Settings(price_catalog=path), TIME + days * DAY) for days in (0, 100))
    assert (fresh.status, old.status) == ("ok", "warning")
    assert "dated 2026-11-01. That is 114 days ago" in old.text


def test_the_bundled_catalog_has_a_date():
    assert Pricer(Settings()).catalog.date.isoformat() >= "2026-12"


@pytest.mark.parametrize(
    "text",
    [
        "<html>",
        "[]",
        "{}",
        '[{"id": "a"}]',
        json.dumps(CATALOG).replace("0.1", "-1"),
        json.dumps(CATALOG).replace('"equals": "next"', ""),
    ],
)
def test_a_bad_catalog_stops_the_start_with_its_name(tmp_path, text):
    (path := tmp_path / "data.json").write_text(text)
    with pytest.raises(UserError, match=r"price_catalog: cannot use .*data\.json"):
        Pricer(Settings(price_catalog=path))
