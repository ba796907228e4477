"""The Python package installs and runs without the repository or TensorFlow."""

import shutil
import subprocess
import sys

import pytest

from servers import ROOT

CAST_SCRIPT = "print(tilecast.Client().cast([1.5], 'bfloat16').tolist())"


def run_command(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A Git repository of the working tree, without generated files."""
    clone = tmp_path_factory.mktemp("clone")
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in run_command(
        *listing, ".gitignore", "proto", "client/python", cwd=ROOT
    ).splitlines():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    run_command("git", "init", "--quiet", clone)
    run_command("git", "add", ".", cwd=clone)
    author = ["-c", "user.name=test", "-c", "user.email=test@invalid", "-c", "commit.gpgsign=false"]
    run_command("git", *author, "commit", "--message=Sources", cwd=clone)
    return clone


@pytest.mark.parametrize("source_kind", ["wheel", "sdist", "git"])
def test_installs_and_works_without_tensorflow(server, clone, tmp_path, source_kind):
    if source_kind == "git":
        package = f"tilecast @ git+{clone.as_uri()}#subdirectory=client/python"
    else:
        run_command(
            "uv",
            "build",
            f"--{source_kind}",
            "--out-dir",
            tmp_path / "dist",
            clone / "client/python",
        )
        [package] = (tmp_path / "dist").glob("tilecast-*")
    run_command("uv", "venv", "--python", sys.executable, tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run_command("uv", "pip", "install", "--python", python, package)

    assert run_command(python, "-c", f"import tilecast; {CAST_SCRIPT}", cwd=tmp_path) == "[1.5]\n"
    assert list(tmp_path.glob("venv/lib/*/site-packages/tilecast/py.typed"))
    assert not list(tmp_path.glob("venv/lib/*/site-packages/tensorflow*"))
