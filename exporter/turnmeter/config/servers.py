"""Settings for one Parlant deployment."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, FilePath, field_validator

from turnmeter.clock import MINUTE
from turnmeter.config.values import BaseUrl, Duration, Name, Secret, Section, as_list, parse_url
from turnmeter.model.usage import MAX_NAME_LENGTH

PUSH_SERVER = "push"  # The server that pushed usage is booked under, which no Parlant may be named.


def log_url(text: str) -> str:
    """The WebSocket address of a log stream, from that or from its server's address."""
    parts = urlsplit(parse_url(text, ("ws", "wss", "http", "https")))
    if parts.query or parts.username is not None:
        raise ValueError("must not hold a query or credentials; put the key in `api_key`")
    path = parts.path.rstrip("/").removesuffix("/logs") + "/logs"
    return parts._replace(scheme=parts.scheme.replace("http", "ws"), path=path).geturl()


LogUrl = Annotated[str, AfterValidator(log_url)]


class Server(Section):
    name: Name = "main"
    url: BaseUrl
    api_key: Secret | None = None
    auth_header: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")] = "Authorization"
    ca_file: FilePath | None = None
    poll_interval: Duration = 2
    quiet_period: Duration = 5
    max_requests: Annotated[int, Field(ge=1, le=8)] = 4
    default_model: Annotated[str, Field(min_length=1)] | None = None
    release: Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)] | None = None
    logs: bool = True
    log_urls: Annotated[tuple[LogUrl, ...], BeforeValidator(as_list)] = ()
    log_dns: LogUrl | None = None

    @property
    def silent_after(self) -> float:
        """Seconds without a good poll after which the server counts as not being read."""
        return max(MINUTE, 3 * self.poll_interval)

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name == PUSH_SERVER:
            raise ValueError(f"{PUSH_SERVER!r} is the name of pushed usage; choose another")
        return name
