"""The client of tilecast, a gRPC service that transforms and checks tensors.

with tilecast.Client("127.0.0.1:50051") as client:
    result = client.cast(array, "float16", spec="observation")
"""

from tilecast._client import Client
from tilecast._errors import (
    DeadlineExceededError,
    Error,
    IncompleteResultError,
    InvalidArgumentError,
    NotFoundError,
    OutOfRangeError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
    UnimplementedError,
)
from tilecast._ops import (
    Add,
    Cast,
    Clip,
    Divide,
    Multiply,
    Op,
    Overflow,
    Reshape,
    Reverse,
    Slice,
    Subtract,
    Tile,
    Transpose,
)
from tilecast._reports import Kind, Report, SpecRef, Stage, Verdict, Violation
from tilecast._results import Chunk, Result
from tilecast._security import Tls
from tilecast._specs import Spec, SpecSummary

__all__ = [
    "Add",
    "Cast",
    "Chunk",
    "Client",
    "Clip",
    "DeadlineExceededError",
    "Divide",
    "Error",
    "IncompleteResultError",
    "InvalidArgumentError",
    "Kind",
    "Multiply",
    "NotFoundError",
    "Op",
    "OutOfRangeError",
    "Overflow",
    "PermissionDeniedError",
    "Report",
    "Reshape",
    "ResourceExhaustedError",
    "Result",
    "Reverse",
    "Slice",
    "Spec",
    "SpecRef",
    "SpecSummary",
    "Stage",
    "Subtract",
    "Tile",
    "Tls",
    "Transpose",
    "UnauthenticatedError",
    "UnavailableError",
    "UnimplementedError",
    "Verdict",
    "Violation",
]
