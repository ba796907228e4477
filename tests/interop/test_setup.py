"""./dev downloads micromamba if no conda installer is on PATH."""

import functools
import http.server
import platform
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ASSET = {"x86_64": "micromamba-linux-64", "aarch64": "micromamba-linux-aarch64"}[platform.machine()]
PROGRAMS = ["bash", "cat", "chmod", "curl", "dirname", "mkdir", "mv", "rm", "sha256sum", "uname"]


@pytest.fixture
def release(tmp_path):
    """A directory, and the URL at which it is served."""
    directory = tmp_path / "release"
    directory.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=directory)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield directory, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def build_without_conda(tmp_path, url):
    clone, path = tmp_path / "clone", tmp_path / "bin"
    shutil.copytree(ROOT / "tools", clone / "tools")
    for name in ("dev", "environment.yml"):
        shutil.copy(ROOT / name, clone)
    path.mkdir()
    for program in PROGRAMS:
        (path / program).symlink_to(shutil.which(program))
    environment = {"PATH": str(path), "MICROMAMBA_RELEASE": url}
    return subprocess.run(
        [clone / "dev", "build"], env=environment, capture_output=True, text=True, check=False
    )


def test_download_with_a_wrong_checksum_is_not_executed(tmp_path, release):
    directory, url = release
    (directory / ASSET).write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    result = build_without_conda(tmp_path, url)
    assert result.returncode == 1
    assert "does not have the expected SHA-256" in result.stderr
    assert not (tmp_path / "ran").exists()


def test_failed_download_prints_instructions(tmp_path, release):
    result = build_without_conda(tmp_path, release[1])
    assert result.returncode == 1
    assert "put micromamba, mamba or conda on PATH" in result.stderr
