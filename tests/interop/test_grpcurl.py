"""Tests the server with grpcurl, which gets the schemas by reflection."""

import json
import subprocess

import pytest


@pytest.fixture
def grpcurl(server, tmp_path):
    def run(*arguments, request=None):
        data = [] if request is None else ["-d", json.dumps(request)]
        command = ["grpcurl", "-plaintext", *data, server.address, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    return run


def test_every_listed_service_can_be_described(grpcurl):
    services = grpcurl("list").stdout.split()
    expected = {"grpc.health.v1.Health", "tilecast.v1.SpecService", "tilecast.v1.TensorService"}
    assert expected <= set(services)
    for service in services:
        assert f"{service} is a service" in grpcurl("describe", service).stdout


@pytest.mark.parametrize("service", ["", "tilecast.v1.TensorService", "tilecast.v1.SpecService"])
def test_health(grpcurl, service):
    reply = grpcurl("grpc.health.v1.Health/Check", request={"service": service})
    assert json.loads(reply.stdout) == {"status": "SERVING"}


def make_cast_request(values, dtype):
    shape = {"dim": [{"size": len(values)}]}
    return {
        "tensor": {"dtype": "DT_FLOAT", "tensor_shape": shape, "float_val": values},
        "ops": [{"cast": {"dtype": dtype}}],
        "encoding": "ENCODING_TYPED",
    }


def test_typed_values_are_readable(grpcurl):
    request = make_cast_request([1.9, -2.5], "DT_INT16")
    reply = json.loads(grpcurl("tilecast.v1.TensorService/Transform", request=request).stdout)
    assert (reply["tensor"]["int_val"], reply["last"]) == ([1, -2], True)


def test_error_details_contain_the_report(grpcurl):
    request = make_cast_request([1, 100000], "DT_INT16")
    reply = grpcurl("tilecast.v1.TensorService/Transform", request=request)
    assert reply.returncode != 0
    assert "OutOfRange" in reply.stderr
    assert "KIND_OVERFLOW" in reply.stderr
