"""The exception classes, one for each status code that callers distinguish."""

from typing import Any

import grpc

from tilecast import _schemas
from tilecast._reports import Report, read_report
from tilecast._schemas import Message


class Error(Exception):
    """A call failed. `report` is set if the cause was a check."""

    code: grpc.StatusCode = grpc.StatusCode.UNKNOWN
    report: Report | None = None


class InvalidArgumentError(Error, ValueError):
    """A malformed tensor, op or spec, or a dtype or shape that differs from a spec."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class OutOfRangeError(Error, ValueError):
    """A value outside its bounds, or one that an op refuses."""

    code = grpc.StatusCode.OUT_OF_RANGE


class NotFoundError(Error, LookupError):
    """No such spec or version."""

    code = grpc.StatusCode.NOT_FOUND


class UnimplementedError(Error):
    """An unsupported dtype, or a cast between strings and numbers."""

    code = grpc.StatusCode.UNIMPLEMENTED


class ResourceExhaustedError(Error):
    """The request exceeds one of the server's limits."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class UnauthenticatedError(Error):
    """The token is missing or unknown."""

    code = grpc.StatusCode.UNAUTHENTICATED


class PermissionDeniedError(Error):
    """The call requires the admin role."""

    code = grpc.StatusCode.PERMISSION_DENIED


class UnavailableError(Error, ConnectionError):
    """The server was unreachable, overloaded or shutting down on every attempt."""

    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceededError(Error, TimeoutError):
    """The call's deadline expired."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class IncompleteResultError(Error):
    """The replies do not form a complete result."""

    code = grpc.StatusCode.DATA_LOSS


_CLASSES_BY_CODE = {error_class.code: error_class for error_class in Error.__subclasses__()}
_CODES_BY_NUMBER = {code.value[0]: code for code in grpc.StatusCode}


def convert_rpc_error(failure: grpc.RpcError) -> Error:
    """Returns the exception for a call's status."""
    report = None
    metadata: Any = failure.trailing_metadata()
    for key, value in metadata or ():
        if key == "grpc-status-details-bin":
            for detail in _schemas.StatusDetails.FromString(value).details:
                if detail.type_url.endswith("/" + _schemas.Report.DESCRIPTOR.full_name):
                    report = _schemas.Report.FromString(detail.value)
    return _make_error(failure.code(), failure.details() or failure.code().name, report)


def convert_batch_error(error: Message) -> Error:
    """Returns the exception for one item of a batch."""
    code = _CODES_BY_NUMBER.get(error.code, grpc.StatusCode.UNKNOWN)
    return _make_error(code, error.message, error.report if error.HasField("report") else None)


def _make_error(code: grpc.StatusCode, message: str, report: Message | None) -> Error:
    error = _CLASSES_BY_CODE.get(code, Error)(message)
    error.code = code
    error.report = None if report is None else read_report(report)
    return error
