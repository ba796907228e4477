"""Runs the manual's code blocks, including the examples in other languages.

In a ```console block, a line that starts with "$ " is a command and the lines after it are its
expected stdout and stderr; "..." matches any text. A command that shows no output must succeed. A
```python block must run, and if it is written with ">>>" it must print what it shows. Blocks in any
other language, such as ```sh, are not run. The blocks of a page share a server and a directory.
"""

import doctest
import re
import subprocess

import pytest

import tilecast
from servers import ROOT

BLOCK = re.compile(r"^```(console|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(block):
    _, *parts = COMMAND.split(block)
    commands, expected_outputs = parts[::2], parts[1::2]
    assert commands, f"no command in:\n{block}"
    # One shell runs all commands, so that `cd` persists. NULs delimit each exit status.
    script = "".join(f"{command}\nprintf '\\0%d\\0' $?\n" for command in commands)
    shell = ["bash", "-o", "pipefail", "-c", f"exec 2>&1\n{script}"]
    transcript = subprocess.check_output(shell, stdin=subprocess.DEVNULL, text=True, timeout=600)
    results = re.findall(r"([^\0]*)\0(\d+)\0", transcript)
    for command, expected, (output, status) in zip(
        commands, expected_outputs, results, strict=True
    ):
        matches = doctest.OutputChecker().check_output(expected, output, FLAGS)
        assert matches, f"$ {command}\nshould print:\n{expected}but printed:\n{output}"
        assert expected.strip() or status == "0", f"$ {command}\nfailed with status {status}"


def run_python(block, namespace):
    if not block.startswith(">>>"):
        exec(block, namespace)
        return
    test = doctest.DocTestParser().get_doctest(block, namespace, "block", None, 0)
    assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
    namespace.update(test.globs)


@pytest.fixture
def run_blocks(server, tmp_path, monkeypatch):
    """Runs Markdown's blocks in a temporary directory that mirrors the repository's root."""
    for name in ("build", "client", "docs", "proto", "tests"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)

    def run(markdown):
        blocks = BLOCK.findall(re.sub(r"(127\.0\.0\.1|localhost):50051", server.address, markdown))
        assert blocks
        namespace = {}
        for language, block in blocks:
            if language == "console":
                run_console(block)
            else:
                run_python(block, namespace)

    return run


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md", "docs/python.md"])
def test_page(run_blocks, page):
    run_blocks((ROOT / page).read_text())


@pytest.mark.parametrize("language", ["Go", "Java", "Node", "grpcurl"])
def test_example(run_blocks, client, language):
    user_spec = client.register_spec(tilecast.Spec("action", "float32", [7]))
    sections = (ROOT / "docs/other-languages.md").read_text().split("\n## ")
    [section] = (each for each in sections if each.startswith(f"{language}\n"))
    run_blocks(section)
    other_specs = [spec for spec in client.list_specs() if spec.name != "example/action"]
    assert other_specs == [user_spec]


@pytest.mark.parametrize(
    "markdown",
    [
        "```console\n$ echo one\ntwo\n```",
        "```console\n$ false\n```",
        "```python\n>>> 1 + 1\n3\n```",
        "```sh\nnothing to run\n```",
    ],
)
def test_incorrect_page_fails(run_blocks, markdown):
    with pytest.raises(AssertionError):
        run_blocks(markdown)
