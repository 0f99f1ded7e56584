"""No other socket can take the port of a test's server while that server is not listening."""

import socket

import pytest

from tests.support.ports import reserved_port
from tests.support.receivers import Receiver
from tests.support.simulated import Simulated


def assert_held_and_silent(port):
    with socket.socket() as other, pytest.raises(OSError, match="in use"):
        other.bind(("127.0.0.1", port))
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_a_reserved_port_is_held_before_and_after_a_server_listens_on_it():
    port = reserved_port()
    assert_held_and_silent(port)
    socket.create_server(("127.0.0.1", port)).close()
    assert_held_and_silent(port)


@pytest.mark.parametrize("kind", [Receiver, Simulated])
def test_a_stopped_server_keeps_its_port_and_listens_on_it_again(kind):
    with kind() as server:
        port = server.port
        server.stop()
        assert_held_and_silent(port)
        server.start()
        socket.create_connection(("127.0.0.1", port)).close()
