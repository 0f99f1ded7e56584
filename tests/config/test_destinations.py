import pytest
from pydantic import ValidationError

from turnmeter.settings import Settings

URL = "https://hooks.example.com/hunter2"


def destination(**config):
    return Settings.model_validate({"destinations": [{"name": "ops", **config}]}).destinations[0]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"type": "teams"}, "'slack', 'webhook', 'pagerduty', 'alertmanager', 'parlant'"),
        ({"type": "slack"}, "either `webhook_url`, or `token`"),
        ({"type": "slack", "webhook_url": URL, "token": "hunter2"}, "either `webhook_url`, or `token`"),
        ({"type": "slack", "token": "hunter2"}, "needs `channel`"),
        ({"type": "slack", "webhook_url": URL, "channel": "#ops"}, "leave out `channel`"),
        ({"type": "slack", "webhook_url": "ftp://example.com/hunter2"}, "must start with http"),
        ({"type": "slack", "webhook_url": URL, "group_wait": "-1s"}, "group_wait"),
        ({"type": "webhook", "url": URL, "secret": "hunter2"}, "openssl rand"),
        ({"type": "webhook", "url": URL, "headers": {"Webhook-Id": "x"}}, "sets itself"),
        ({"type": "webhook", "url": URL, "headers": {"X-Key": "hunter2\nX: y"}}, "line break"),
        ({"type": "pagerduty", "routing_key": "hunter2"}, "32-character"),
        ({"type": "alertmanager", "urls": []}, "at least 1"),
        ({"type": "alertmanager", "url": URL, "labels": {"severity": "page"}}, "sets itself"),
        ({"type": "parlant", "action": "delete"}, "'label' or 'manual'"),
        ({"type": "parlant", "dryrun": "true"}, "dryrun"),
    ],
)
def test_mistakes_are_named_without_the_secret(config, words):
    with pytest.raises(ValidationError) as failure:
        destination(**config)
    said = " ".join(f"{error['loc']} {error['msg']}" for error in failure.value.errors())
    assert words in said and "hunter2" not in said


def test_only_slack_waits_for_company():
    slack, parlant = destination(type="Slack", webhook_url=URL), destination(type="parlant")
    assert (slack.group_wait, slack.group_interval) == (2, 60)
    assert (parlant.group_wait, parlant.group_interval) == (0, 0)
    assert "hunter2" not in repr(slack)


@pytest.mark.parametrize("urls", [{"url": "a:9093, b:9093"}, {"urls": ["http://a:9093", "http://b:9093"]}])
def test_alertmanager_takes_several_urls_either_way(urls):
    found = destination(type="alertmanager", **urls).urls
    assert [url.get_secret_value() for url in found] == ["http://a:9093", "http://b:9093"]
