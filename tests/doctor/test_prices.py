import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support import facts
from turnmeter.config.files import fill_in, parse
from turnmeter.doctor.prices import PLACEHOLDER, check_prices
from turnmeter.errors import UserError
from turnmeter.ledger.charges import ModelUse
from turnmeter.model.usage import UNKNOWN, ModelUsage, Origin, Usage
from turnmeter.pricing.pricer import Pricer
from turnmeter.settings import validate

NOW = 1_796_119_200
names = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=256)


def pasted(text):
    return validate(fill_in(parse(text, "the file")), {})


def check(*readings, booked=(), **settings):
    uses = [[ModelUse(reading, NOW) for reading in group] for group in (readings, booked)]
    probes, yaml = check_prices(validate(settings, {}), *uses, NOW)
    return "\n".join(f"{probe.status} {probe.text} {probe.fix}" for probe in probes), yaml


@given(st.just("") | names, names)
@example("", "<<")
@example("", "null")
@example("", " padded ")
@example("acme", '${HOME} "a" #b: \\n\n\x1b[2J')
@example("ΑΣ", "\N{GREEK CAPITAL LETTER BETA}")
@example("acme", "\N{SMILING FACE WITH HALO}" * 256)
def test_the_yaml_prices_any_model_once_it_is_filled_in(provider, model):
    reading = ModelUsage(provider, model, Usage(1, 10**6, output_tokens=10**6))
    _, yaml = check(reading, currency="CHF")
    assert yaml.isascii() and yaml.replace("\n", "").isprintable()
    with pytest.raises(UserError, match="cannot read 'fill_in'"):
        pasted(yaml)
    charge = Pricer(pasted(yaml.replace(PLACEHOLDER, "2"))).charge(reading, NOW)
    assert (charge.cost, charge.origin) == (4 * 10**9, Origin.PRICES)


def test_it_asks_for_the_rates_that_were_used_and_names_each_model_once():
    _, yaml = check(
        facts.reading(10, model="acme:embed-1"),
        facts.reading(1000, 5, cached=10, model="acme:Large"),
        facts.reading(1000, 5, model="ACME:large"),
        facts.reading(1000, 5, model="acme:billed", cost="0.1"),
        facts.reading(0, model="acme:idle"),
    )
    assert yaml.splitlines() == [
        "prices:",
        '  "acme:large": {input: FILL_IN, cache_read: FILL_IN, output: FILL_IN}',
        '  "acme:embed-1": {input: FILL_IN}',
    ]


def test_lines_for_an_existing_section_have_no_heading():
    said, yaml = check(facts.reading(10, 5), prices={"acme:large": {"input": "1"}})
    assert yaml == '  "acme:large": {input: FILL_IN, output: FILL_IN}' and "in place of any entry" in said


def test_a_new_price_waits_for_the_service():
    said, yaml = check(booked=[facts.reading()], prices=facts.PRICES)
    assert "The service fills them in" in said and "problem" not in said and not yaml


def test_an_unnamed_model_gets_no_entry_but_a_default_model_does():
    said, yaml = check(booked=[ModelUsage("openai", UNKNOWN, Usage(1, 1200))])
    assert "1,200 tokens cannot be priced" in said and "under the name `unknown`" in said and not yaml
    assert '"acme:large"' in check(servers=[{"url": "a", "default_model": "acme:large"}])[1]


def test_another_currency_needs_a_rate():
    assert "`exchange_rates`" in check(facts.reading(model="openai:gpt-4.1"), currency="EUR")[0]
