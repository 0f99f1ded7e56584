"""Gives Turnmeter read access by key to a Parlant 3 that runs with PARLANT_ENV=production.

Save this file where your application can import it, and start that with

    PARLANT_SDK_MODULE=turnmeter_plugin PARLANT_CHAINED_MODULES=turnmeter_access
    PARLANT_MONITOR_KEY=<a long random key, which is also Turnmeter's `api_key`>

Every request without the key is left to the policy that the application already has.
"""

import hmac
import os
from typing import Any

import parlant.sdk as p
from fastapi import FastAPI, Request

READS = {
    p.Operation.LIST_SESSIONS,
    p.Operation.READ_SESSION,
    p.Operation.LIST_EVENTS,
    p.Operation.LIST_AGENTS,
    p.Operation.READ_AGENT,
}


class MonitorPolicy(p.AuthorizationPolicy):
    def __init__(self, inner: p.AuthorizationPolicy, key: str, operations: set[p.Operation]) -> None:
        self._inner = inner
        self._expected = f"Bearer {key}".encode()
        self._operations = operations

    @property
    def name(self) -> str:
        return f"{self._inner.name}, with access for Turnmeter"

    async def configure_app(self, app: FastAPI) -> FastAPI:
        return await self._inner.configure_app(app)

    async def check_permission(self, request: Request, operation: p.Operation) -> bool:
        return self._grants(request, operation) or await self._inner.check_permission(request, operation)

    async def check_rate_limit(self, request: Request, operation: p.Operation) -> bool:
        return self._grants(request, operation) or await self._inner.check_rate_limit(request, operation)

    async def authorize(self, request: Request, operation: p.Operation) -> None:
        if self._grants(request, operation):
            return
        try:
            await self._inner.authorize(request, operation)
        except p.AuthorizationException as refusal:
            # A refusal quotes the request's headers, and Parlant sends it to everyone on /logs.
            refusal.args = (f"Refused: OPERATION={operation.value}",)
            raise

    def _grants(self, request: Request, operation: p.Operation) -> bool:
        offered = request.headers.get("authorization", "").encode()
        return operation in self._operations and hmac.compare_digest(offered, self._expected)


async def configure_container(container: Any) -> Any:
    key = os.environ.get("PARLANT_MONITOR_KEY", "").strip()
    if len(key) < 16:
        raise p.SDKError("Set PARLANT_MONITOR_KEY to a random key of at least 16 characters.")
    # A `parlant` destination changes sessions, for instance to hand one that is over budget to a person.
    writes = {p.Operation.UPDATE_SESSION} if os.environ.get("PARLANT_MONITOR_WRITES") == "true" else set()
    container[p.AuthorizationPolicy] = MonitorPolicy(container[p.AuthorizationPolicy], key, READS | writes)
    return container
