"""Settings for destinations."""

from turnmeter.config.values import Name, Section


class Destination(Section, extra="allow"):
    name: Name
    type: str
