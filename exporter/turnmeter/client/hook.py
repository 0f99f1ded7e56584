"""A hook that stops Claude Code, Codex or Gemini CLI when a `stop` rule is spent. It sends only names."""

import argparse
import json
import os
import sys
from contextlib import suppress
from urllib.parse import unquote

from turnmeter.client.brake import ask
from turnmeter.client.pipeline import Address, token_in_environment

# The events at which the agents take `decision` for a refusal of the prompt. At any other, `continue` stops.
_OF_PROMPTS = ("UserPromptSubmit", "BeforeAgent")


def main() -> None:
    """It always ends with status 0, since 2 would block the agent for a fault of ours."""
    parser = argparse.ArgumentParser(prog="python -m turnmeter.client.hook", description=__doc__)
    parser.add_argument("--url", default=os.environ.get("TURNMETER_URL", "http://127.0.0.1:9464"))
    parser.add_argument("--token", default=token_in_environment(), help="Or set TURNMETER_INGEST_TOKEN.")
    parser.add_argument(
        "--agent", help="Its name, for budgets of an agent: claude-code, codex or gemini-cli."
    )
    pairs = (each.partition("=") for each in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "").split(","))
    developer = {key.strip(): unquote(value.strip()) for key, _, value in pairs}.get("enduser.id")
    parser.add_argument("--customer", default=developer, help="The developer. It is `enduser.id` by default.")
    with suppress(SystemExit, ValueError, LookupError, TypeError):
        options, event = parser.parse_args(), json.load(sys.stdin.buffer)
        names = {"session": event["session_id"], "agent": options.agent, "customer": options.customer}
        told = ask(Address.parse(options.url), options.token, **names)
        if told and not told[0]["allowed"]:
            message = told[0]["message"]
            is_prompt = event.get("hook_event_name") in _OF_PROMPTS
            block = {"decision": "block", "reason": message} if is_prompt else {}
            json.dump({"continue": False, "stopReason": message, **block}, sys.stdout)


if __name__ == "__main__":
    main()
