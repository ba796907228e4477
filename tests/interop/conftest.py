import os

import pytest

import tilecast
from servers import FaultProxy, Server

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"


@pytest.fixture
def server(monkeypatch):
    with Server() as server:
        monkeypatch.setenv("TILECAST_SERVER", server.address)
        yield server


@pytest.fixture
def client(server):
    with tilecast.Client(server.address, timeout=60) as client:
        yield client


@pytest.fixture
def proxy(server):
    with FaultProxy(server.address) as proxy:
        yield proxy


@pytest.fixture
def proxied_client(proxy):
    """A client whose calls pass through the proxy."""
    with tilecast.Client(proxy.address, timeout=60, retries=2) as client:
        yield client
