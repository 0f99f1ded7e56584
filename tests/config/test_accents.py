from turnmeter.model.sessions import Owner
from turnmeter.settings import Settings


def test_a_server_s_name_with_decomposed_accents_is_the_same_as_the_composed_one():
    name = "cafe\N{COMBINING ACUTE ACCENT}"
    rule = {"name": "growth", "kind": "prompt_growth", "match": {"server": name}}
    settings = Settings.model_validate(
        {"servers": [{"name": name, "url": "localhost:8800"}], "rules": [rule]}
    )
    assert settings.servers[0].name == "caf\N{LATIN SMALL LETTER E WITH ACUTE}"
    assert settings.rules[0].match.covers(settings.servers[0].name, Owner())
