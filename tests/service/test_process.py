import subprocess
import sys

SCRIPT = """
import logging
from turnmeter.service.logs import start_logging

start_logging("debug")
secret = "4111"
logging.getLogger("httpx").info("POST %s", secret)
logging.getLogger("turnmeter.alerts").debug("agent %s", "a\\x1b[2J\\n2026-12-01T10:00:00Z ERROR   forged")
try:
    int(secret + "x")
except ValueError:
    logging.getLogger("uvicorn.error").exception("Exception in ASGI application")
"""


def test_the_log_quotes_no_exception_and_no_name_can_forge_a_line():
    log = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True).stderr
    assert "ValueError" in log and "line 10" in log and "4111" not in log
    assert "\x1b" not in log and "\n    2026-12-01T10:00:00Z ERROR   forged" in log
