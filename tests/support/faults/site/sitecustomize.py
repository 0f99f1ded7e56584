"""On PYTHONPATH, this gives a Turnmeter process a wall clock and host names that a test controls.

SKEW_FILE holds one double: the seconds by which the clock is ahead. HOSTS_FILE holds `{name: [address]}`.
"""

import json
import mmap
import os
import socket
import struct
import time
from pathlib import Path


def _skew_clock(path):
    with path.open("rb") as file:
        skew = mmap.mmap(file.fileno(), 8, access=mmap.ACCESS_READ)
    real = time.time
    time.time = lambda: real() + struct.unpack("d", skew)[0]


def _resolve_from(path):
    real = socket.getaddrinfo

    def getaddrinfo(host, *arguments, **options):
        addresses = json.loads(path.read_text()).get(host, [host])
        if not addresses:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [entry for address in addresses for entry in real(address, *arguments, **options)]

    socket.getaddrinfo = getaddrinfo


if "SKEW_FILE" in os.environ:
    _skew_clock(Path(os.environ["SKEW_FILE"]))
if "HOSTS_FILE" in os.environ:
    _resolve_from(Path(os.environ["HOSTS_FILE"]))
