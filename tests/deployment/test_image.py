"""The image "tilecast", run by `./dev image --test`. Its containers have only loopback."""

import base64
import json
import os
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest

from processes import ROOT, command_succeeds, run_command, wait_until

ENGINE = os.environ["CONTAINER_ENGINE"]
HARDENING_FLAGS = [
    "--network=none",
    "--read-only",
    # Podman would otherwise mount a writable /tmp, /var/tmp and /run. Docker does not.
    *(["--read-only-tmpfs=false"] if "podman" in run_command(ENGINE, "--version") else []),
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    "--memory=256m",
    "--memory-swap=256m",
]


class Container:
    def __init__(self, *arguments):
        self.id = run_command(ENGINE, "run", "--detach", *HARDENING_FLAGS, *arguments).strip()

    def inspect(self):
        return json.loads(run_command(ENGINE, "inspect", self.id))[0]

    def run_cli(self, arguments):
        return run_command(ENGINE, "exec", self.id, "tilecast", *arguments.split())

    def wait_until_healthy(self):
        _, *check = self.inspect()["Config"]["Healthcheck"]["Test"]
        wait_until(
            lambda: command_succeeds(ENGINE, "exec", self.id, *check), "the image's health check"
        )


@pytest.fixture
def start_container():
    containers = []

    def start_container(*arguments):
        containers.append(Container(*arguments))
        containers[-1].wait_until_healthy()
        return containers[-1]

    yield start_container
    for container in containers:
        run_command(ENGINE, "rm", "--force", "--volumes", container.id)


def test_image_is_small_and_has_no_shell_or_root(start_container, tmp_path):
    container = start_container("tilecast", "--insecure")
    assert container.inspect()["Config"]["User"] == "65532:65532"
    run_command(ENGINE, "export", "--output", tmp_path / "files.tar", container.id)
    with tarfile.open(tmp_path / "files.tar") as archive:
        files = [member for member in archive if member.isfile()]
    assert sum(file.size for file in files) < 75_000_000
    executable = {file.name for file in files if file.mode & 0o111 and file.size}
    programs = {name for name in executable if ".so." not in name}
    assert programs == {"usr/bin/tilecast", "usr/bin/tilecast-server"}


def test_server_refuses_to_start_without_security():
    command = [ENGINE, "run", "--rm", *HARDENING_FLAGS, "tilecast"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert process.returncode == 1
    assert "--tls-cert" in process.stderr
    assert "--insecure" in process.stderr


def test_server_uses_tls_and_tokens(start_container, tmp_path):
    run_command(ROOT / "docker/make-secrets.sh", tmp_path / "secrets")
    (tmp_path / "secrets/user.token").chmod(0o644)
    files = "tls.crt", "tls.key", "tokens", "user.token"
    mounts = [f"--volume={tmp_path}/secrets/{file}:/{file}:ro" for file in files]
    # The health check inherits these variables, and must ignore them.
    settings = "TLS_CERT=/tls.crt", "TLS_KEY=/tls.key", "TOKENS=/tokens"
    container = start_container(
        *mounts, *(f"--env=TILECAST_{each}" for each in settings), "tilecast"
    )
    credentials = "--tls-ca /tls.crt --token-file /user.token"
    assert container.run_cli(f"tile [1,2] --multiples 2 {credentials}") == "[1 2 1 2]\n"


def test_server_stops_cleanly_and_the_volume_keeps_the_specs(start_container):
    first = start_container("tilecast", "--insecure")
    first.run_cli("spec register --name kept --dtype float32 --max 9")
    run_command(ENGINE, "stop", first.id)
    assert first.inspect()["State"]["ExitCode"] == 0

    second = start_container(f"--volumes-from={first.id}", "tilecast", "--insecure")
    assert second.run_cli("cast [1.5,2] --spec kept --to int8") == "[1 2]\n"


def test_large_specs_survive_a_restart_without_a_temporary_directory(start_container, tmp_path):
    shape, mounts = (224, 224, 3), []
    maximums = np.random.default_rng(0).uniform(1, 2, [2, *shape]).astype(np.float32)
    for version, maximum in enumerate(maximums, start=1):
        tensor = {"dtype": "DT_FLOAT", "tensor_shape": {"dim": [{"size": size} for size in shape]}}
        spec = {
            "name": "image",
            "dtype": tensor["dtype"],
            "shape": tensor["tensor_shape"],
            "minimum": tensor | {"tensor_content": base64.b64encode(-maximum).decode()},
            "maximum": tensor | {"tensor_content": base64.b64encode(maximum).decode()},
        }
        (tmp_path / f"{version}.json").write_text(json.dumps(spec))
        np.save(tmp_path / f"{version}.npy", maximum)
    for file in tmp_path.iterdir():
        file.chmod(0o644)
        mounts.append(f"--volume={file}:/{file.name}:ro")
    container = start_container(*mounts, "tilecast", "--insecure")
    for version in (1, 2):
        container.run_cli(f"spec register /{version}.json")

    run_command(ENGINE, "restart", container.id)
    container.wait_until_healthy()
    for version in (1, 2):
        container.run_cli(f"validate /{version}.npy --spec image --spec-version {version}")
    with pytest.raises(AssertionError, match="above the maximum"):
        container.run_cli("validate /1.npy --spec image")

    mount_table = Path(f"/proc/{container.inspect()['State']['Pid']}/mounts").read_text()
    mount_points = {line.split()[1] for line in mount_table.splitlines()}
    assert "/data" in mount_points
    assert mount_points.isdisjoint({"/tmp", "/var/tmp", "/usr/tmp"})


def test_4_gib_stream_through_256_mib(start_container):
    container = start_container("tilecast", "--insecure")
    tile = "tile [1,2,3,4] --dtype uint8 --multiples 1073741824 --output-format npy"
    command = [ENGINE, "exec", container.id, "tilecast", *tile.split()]
    mebibyte = bytes([1, 2, 3, 4]) * (1 << 18)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as client:
        assert b"(4294967296,)" in client.stdout.readline()
        for _ in range(4096):
            assert client.stdout.read(len(mebibyte)) == mebibyte
        assert client.stdout.read() == b""
    assert client.returncode == 0
    state = container.inspect()["State"]
    assert (state["Running"], state["OOMKilled"]) == (True, False)
