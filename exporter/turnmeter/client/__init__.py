"""Reports what an `openai` or `anthropic` client spends to Turnmeter. Needs only the standard library.

client = Meter("http://127.0.0.1:9464").attach(OpenAI(), agent="coder")
with session("run-7"):
    client.chat.completions.create(...)
"""

from turnmeter.client.brake import BudgetExceeded
from turnmeter.client.meter import Meter
from turnmeter.client.sessions import session

__all__ = ["BudgetExceeded", "Meter", "session"]
