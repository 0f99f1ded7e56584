"""Loopback ports that stay with their test while its server starts, stops and starts again.

A port that is chosen and then released can go to any other socket on the machine before the server binds it.
A socket that is bound and never listens prevents that: Linux then gives the port to no socket that asks for
a free one, refuses connections to it, and still lets a server listen on it with SO_REUSEADDR.
"""

import atexit
import socket


def bound_socket(host="127.0.0.1", port=0):
    """Holds its port until it is closed."""
    bound = socket.socket(proto=socket.IPPROTO_TCP)  # Otherwise asyncio does not set TCP_NODELAY.
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    bound.bind((host, port))
    return bound


def reserved_port():
    """A port for another program, or one at which nobody answers. It is held until this process ends."""
    bound = bound_socket()
    atexit.register(bound.close)
    return bound.getsockname()[1]
