"""Extracts the commands of docs/deployment.md, so that tests run what users run."""

import re

from processes import ROOT


def read_commands(heading):
    """Returns the commands of the first ```sh block under `heading`."""
    page = (ROOT / "docs/deployment.md").read_text()
    block = re.search(rf"^#+ {heading}\n.*?^```sh\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)[1]
    return block.replace("\\\n", "").splitlines()
