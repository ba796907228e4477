"""Keeps each group's latest complete measurement, from which the documentation is generated."""

import dataclasses
import json

from .groups import Settings
from .measure import Result
from .processes import ROOT

_DIRECTORY = ROOT / "build/bench-results"


@dataclasses.dataclass(frozen=True)
class SavedGroup:
    name: str
    flags: str
    """The flags of `./dev bench` that repeat the measurement."""
    results: list[Result]


def save_group(name: str, settings: Settings, results: list[Result]) -> None:
    group = SavedGroup(name, f"--rounds {settings.rounds} --seed {settings.seed}", results)
    _DIRECTORY.mkdir(exist_ok=True)
    (_DIRECTORY / f"{name}.json").write_text(json.dumps(dataclasses.asdict(group)))


def is_saved(name: str) -> bool:
    return (_DIRECTORY / f"{name}.json").exists()


def load_group(name: str) -> SavedGroup:
    fields = json.loads((_DIRECTORY / f"{name}.json").read_text())
    return SavedGroup(name, fields["flags"], [Result(**each) for each in fields["results"]])
