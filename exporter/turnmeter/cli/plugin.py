"""`turnmeter plugin`."""

import sys
from importlib.resources import files


def plugin() -> None:
    """Print the usage plug-in for Parlant 3.

    Save it beside the application as turnmeter_plugin.py, and set PARLANT_SDK_MODULE=turnmeter_plugin.
    """
    sys.stdout.buffer.write(files("turnmeter.plugins").joinpath("parlant3.py").read_bytes())
