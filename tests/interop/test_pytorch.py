"""Runs pytorch_cases.py with PyTorch and the lowest versions of the client's dependencies."""

import subprocess

from servers import ROOT


def test_pytorch_cases(tmp_path):
    base_python, python = ROOT / ".dev/pytorch/bin/python", tmp_path / "bin/python"
    package = ROOT / "client/python"
    install = ["uv", "pip", "install", "--python", python]
    for command in [
        ["uv", "venv", "--python", base_python, "--system-site-packages", tmp_path],
        [*install, "--resolution=lowest-direct", "--requirements", package / "pyproject.toml"],
        [*install, "--editable", package, "pytest"],
        [python, "-m", "pytest", ROOT / "tests/interop/pytorch_cases.py"],
    ]:
        subprocess.run(command, check=True)
