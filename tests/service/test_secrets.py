"""No customer content and no secret leaves by any way, whatever fails, with the log at its loudest."""

from starlette.responses import JSONResponse

from tests.support.backends import OtlpSink
from tests.support.faults.checks import server, status_of, wait_for_bill
from tests.support.parlant4.turns import Tool, Turn
from tests.support.programs import eventually
from tests.support.receivers import DROP, Answer, Receiver
from tests.support.service import Turnmeter, run
from tests.support.simulated import Simulated

MARK = "zq7"  # In every secret.
PRIVATE, KEY, HOOK, TOKEN, OTLP_KEY = (
    f"{name}{MARK}secret" for name in ("card", "key", "hook", "token", "dd")
)
TOOLS = (
    Tool("lookup_order"),
    Tool("fetch_report", 3400, "session"),
    Tool("find_products", 1300),
    Tool("export_catalog", 9000),
    Tool("charge_card", fault="error"),
    Tool("ask_carrier", fault="timeout"),
)


def echo(status):
    return lambda request: Answer(status, f"{request.path} {request.headers}")


def play_secrets(simulation, session):
    turn = Turn(simulation, session, PRIVATE).begin().load_variable("profile", 1200)
    for tool in TOOLS:
        turn.call(tool)
    turn.reply().save()
    session.metadata["note"] = PRIVATE
    # Records that make no sense, which an error might quote.
    simulation.emit(session, turn.trace, "tool", "system", {"tool_calls": PRIVATE})
    session.usage[simulation.new_trace()] = {"timestamp_utc": PRIVATE, "requests": PRIVATE}
    simulation.log("DEBUG", turn.trace, f"Tool local:lookup_order completed with result {{{PRIVATE}")
    for subscriber in simulation.subscribers:
        subscriber([PRIVATE])


def replies(turnmeter, session):
    paths = [f"/api/v1/{path}" for path in ("summary", "sessions", "tools", "alerts", "silences")]
    paths += [f"/api/v1/sessions/main/{session.id}", f"/sessions/main/{session.id}", "/", "/metrics"]
    paths += ["/spend", "/budgets", "/alerts", "/tools"]
    return {path: turnmeter.http.get(path).raise_for_status().content for path in paths}


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "turnmeter.yaml"}


def test_secrets_reach_no_file_log_span_metric_reply_or_alert(tmp_path):
    with Simulated(key=KEY) as parlant, OtlpSink() as otlp, Receiver() as slack, Receiver() as webhook:
        config = {
            "log_level": "debug",
            "check_interval": 0.2,
            "api_token": TOKEN,
            "servers": [server(parlant, api_key=KEY)],
            "rules": [
                {"name": "cap", "kind": "spend", "per": "session", "limit": "0.01"},
                {"name": "tools", "kind": "finding", "findings": ["tool_error", "oversized_variable"]},
            ],
            "destinations": [
                {"name": "slack", "type": "slack", "webhook_url": f"{slack.url}/{HOOK}", "group_wait": 0},
                {"name": "webhook", "type": "webhook", "url": f"{webhook.url}/?key={HOOK}"},
            ],
        }
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": otlp.url,
            "OTEL_EXPORTER_OTLP_HEADERS": f"dd-api-key={OTLP_KEY}",
            "OTEL_METRIC_EXPORT_INTERVAL": "300",
        }
        for receiver, statuses in ((otlp, [503]), (slack, [500]), (webhook, [400, 500])):
            receiver.answer(DROP)
            receiver._script.extend(map(echo, statuses))
        with Turnmeter(tmp_path, config=config, env=env) as turnmeter:
            turnmeter.http.headers["Authorization"] = f"Bearer {TOKEN}"
            session = parlant.open_session()
            eventually(lambda: status_of(turnmeter)["healthy"] and parlant.simulation.subscribers)
            parlant.do(play_secrets, parlant.simulation, session)
            wait_for_bill(turnmeter, parlant.bill)
            eventually(lambda: parlant.findings.items() <= turnmeter.get("summary")["findings"].items())
            eventually(lambda: status_of(turnmeter)["skipped_records"] >= 4)
            eventually(lambda: slack.accepted and len(webhook.accepted) >= 2)
            eventually(
                lambda: any(span.name.startswith("execute_tool") for span in otlp.spans) and otlp.points
            )

            parlant.fault = JSONResponse({"detail": f"HEADERS=Bearer {KEY} {PRIVATE}"}, 403)
            eventually(lambda: not status_of(turnmeter)["healthy"])
            outputs = replies(turnmeter, session) | files(tmp_path)
            assert outputs["turnmeter.db-wal"] and b"DEBUG" in outputs["turnmeter.log"]
        outputs |= {f"{name}, at the end": content for name, content in files(tmp_path).items()}
        report = run("report", "--config", "turnmeter.yaml", "--format", "json", cwd=tmp_path)
        assert session.id in report.stdout, report.stderr
        outputs["report"] = report.stdout.encode()
        for name, receiver in (("otlp", otlp), ("slack", slack), ("webhook", webhook)):
            outputs[name] = b"".join(request.body for request in receiver.requests)

    assert [name for name, content in outputs.items() if f"{MARK}secret".encode() in content] == []
    # Waiting spans are compressed in the ledger, but each of them has been through `otlp`.
    assert b"charge_card" in outputs["otlp"] and b"charge_card" in outputs["turnmeter.db, at the end"]
