import pytest
from genai_prices.data import providers
from opentelemetry.semconv._incubating.attributes.gen_ai_attributes import GenAiProviderNameValues

from turnmeter.client.exchanges import HOSTS
from turnmeter.pricing.catalog import PROVIDERS, catalog_provider, conventional_name


def test_the_table_and_the_client_use_the_catalog_s_ids():
    used = {provider.catalog for provider in PROVIDERS} | set(HOSTS.values())
    assert used - {provider.id for provider in providers} <= {"litellm"}  # A router has no prices of its own.


@pytest.mark.parametrize("name", [value.value for value in GenAiProviderNameValues])
def test_a_name_from_the_conventions_stays_as_it_is(name):
    assert conventional_name(name) == name


@pytest.mark.parametrize(
    ("spelling", "catalog", "conventional"),
    [
        ("x-ai", "x-ai", "x_ai"),
        ("xai", "x-ai", "x_ai"),
        ("moonshotai", "moonshotai", "moonshot_ai"),
        ("vertex-ai", "google", "gcp.vertex_ai"),
        ("google", "google", "gcp.gen_ai"),
        ("aws.bedrock", "aws", "aws.bedrock"),
        ("azure", "azure", "azure.ai.openai"),
        ("acme", "acme", "acme"),
    ],
)
def test_each_spelling_has_one_name_for_prices_and_one_for_spans(spelling, catalog, conventional):
    assert (catalog_provider(spelling), conventional_name(spelling)) == (catalog, conventional)
