"""The results of the server's checks."""

import enum
from dataclasses import dataclass

from tilecast._schemas import Message


@dataclass(frozen=True)
class SpecRef:
    """Names a registered spec. A plain string is equivalent to `SpecRef(name)`."""

    name: str
    version: int = 0
    """0 for the latest."""
    batch_dims: int = 0
    """The number of leading dimensions of the tensor that the spec does not describe."""


class Stage(enum.Enum):
    """The checks of a request: the input spec, then the ops in order, then the output spec."""

    UNSPECIFIED = 0
    INPUT_SPEC = 1
    CAST = 2
    OUTPUT_SPEC = 3
    OP = 4

    @classmethod
    def _missing_(cls, value: object) -> Stage:
        return cls.UNSPECIFIED  # From a newer server.


class Kind(enum.Enum):
    """The rules that a tensor can violate."""

    UNSPECIFIED = 0
    DTYPE = 1
    SHAPE = 2
    BELOW_MINIMUM = 3
    ABOVE_MAXIMUM = 4
    NAN = 5
    OVERFLOW = 6

    @classmethod
    def _missing_(cls, value: object) -> Kind:
        return cls.UNSPECIFIED  # From a newer server.


@dataclass(frozen=True)
class Violation:
    """One violated rule."""

    kind: Kind
    index: tuple[int, ...]
    """The element's index: in the result for the output spec, else in the input."""
    actual: str
    expected: str


@dataclass(frozen=True)
class Report:
    """Why a tensor failed a check."""

    count: int
    """The number of violations. Exact for `validate` and `check`; other calls may stop early."""
    violations: tuple[Violation, ...]
    """The first ten, in row-major order."""
    stage: Stage
    spec: SpecRef | None
    """For a spec's stage or a clip to a spec: the spec, with the version that was checked."""
    op_index: int | None
    """For `Stage.CAST` and `Stage.OP`: the index of the op."""


@dataclass(frozen=True)
class Verdict:
    """Whether a tensor satisfies a spec. Its truth value is `valid`."""

    valid: bool
    spec_version: int
    report: Report | None = None

    def __bool__(self) -> bool:
        return self.valid


def read_report(report: Message) -> Report:
    stage, spec = Stage(report.stage), report.spec
    return Report(
        count=report.count,
        violations=tuple(
            Violation(Kind(each.kind), tuple(each.index), each.actual, each.expected)
            for each in report.violations
        ),
        stage=stage,
        spec=SpecRef(spec.name, spec.version, spec.batch_dims) if spec.name else None,
        op_index=report.op_index if stage in (Stage.CAST, Stage.OP) else None,
    )
