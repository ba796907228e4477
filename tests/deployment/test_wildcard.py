"""A server on every address, in a network namespace that has only loopback.

The test runs this file again, as a program, inside that namespace.
"""

import fcntl
import socket
import struct
import sys
import tempfile
from pathlib import Path

import pytest

from cluster import Server
from processes import ROOT, run_command

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


@pytest.mark.parametrize("wildcard", ["0.0.0.0", "[::]"])
def test_a_wildcard_listens_on_both_ip_versions(wildcard):
    run_command("unshare", "--map-root-user", "--net", sys.executable, __file__, wildcard)


def serve_and_call(wildcard, directory):
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    ipv6 = Path("/proc/net/if_inet6")
    hosts = ["127.0.0.1", "127.0.0.2"] + (["[::1]"] if ipv6.exists() and ipv6.read_text() else [])
    with Server(
        directory / "log", f"--listen={wildcard}:5000", "--registry=:memory:", "--insecure"
    ):
        for host in hosts:
            command = ROOT / "build/bin/tilecast", "--server", f"{host}:5000"
            assert run_command(*command, "tile", "[1]", "--multiples", "2") == "[1 1]\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temp_directory:
        serve_and_call(sys.argv[1], Path(temp_directory))
