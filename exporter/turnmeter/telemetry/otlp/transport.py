"""One attempt to hand an export request to a receiver, and what came of it.

The SDK's exporters are not used: they retry in memory, and report a partial rejection as a success.
"""

import ssl
from typing import NamedTuple, Protocol

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from turnmeter.errors import Rejected, TryLater
from turnmeter.outbound import new_tls_context, quoted, tls_context
from turnmeter.telemetry.otlp.environment import Target

CHECK_HEADERS = "; check the key in OTEL_EXPORTER_OTLP_HEADERS"


class TooLarge(Rejected):
    """Smaller requests may be accepted."""


class Unanswered(TryLater):
    """The request may have arrived all the same."""


class Accepted(NamedTuple):
    """The request was accepted, but for `rejected` of its items. Those must not be sent again."""

    rejected: int = 0
    message: str = ""

    @classmethod
    def decode(cls, body: bytes, target: Target) -> "Accepted":
        try:  # The replies of all signals are laid out alike.
            partial = ExportTraceServiceResponse.FromString(body).partial_success
        except DecodeError:
            return cls()
        return cls(partial.rejected_spans, quoted(partial.error_message, target.secrets))


class Transport(Protocol):
    async def send(self, request: bytes) -> Accepted:
        """Takes protobuf. Raises TryLater or Rejected, with a reason that is safe to show."""

    async def aclose(self) -> None: ...


def target_tls(target: Target) -> ssl.SSLContext:
    authority, certificate, key = map(target.variable, ("CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"))
    if key.value and not certificate.value:
        raise key.error(f"needs {certificate.name} as well")
    ca_file, setting = authority.file(), f"{authority.name}: the file"
    if not (path := certificate.file()):
        return tls_context(ca_file, setting)
    context = new_tls_context(ca_file, setting)
    try:  # With no password given, OpenSSL would ask for one at the terminal.
        context.load_cert_chain(path, key.file(), password="")
    except ssl.SSLError:
        raise certificate.error(f"must be a PEM certificate with its unencrypted key in {key.name}") from None
    return context
