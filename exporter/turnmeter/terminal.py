"""Text for terminals and logs."""


def printable(text: str) -> str:
    """Shows control characters as escapes, so that a name from outside cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
