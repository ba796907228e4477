"""The public client. It encodes and decodes tensors; the server applies every check."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, SupportsIndex

from tilecast import _schemas, _specs, _transfer
from tilecast._address import is_local, select_address
from tilecast._arrays import TensorLike
from tilecast._batch import Batch, iterate_tensors
from tilecast._connection import Connection
from tilecast._dtypes import DTypeLike
from tilecast._errors import Error, InvalidArgumentError
from tilecast._fork import restrict_to_process
from tilecast._ops import Cast, Op, Overflow, SpecLike, Tile
from tilecast._promotion import Array
from tilecast._reports import Verdict, read_report
from tilecast._requests import serialize_transform_fields, serialize_validate_fields
from tilecast._results import Chunk, Result
from tilecast._retry import RetryBudget
from tilecast._security import BearerToken, PathLike, Tls, make_absolute_path, normalize_tls
from tilecast._specs import Spec, SpecSummary
from tilecast._tensors import Shape, Upload, embed_tensor, encode_tensor, read_shape


@dataclass(frozen=True)
class _Options:
    """The keyword arguments of `Client`, normalized."""

    timeout: float | None
    retries: int
    tls: Tls | None
    token: str | None = field(repr=False)
    token_file: Path | None
    insecure: bool


class Client:
    """A connection to a tilecast server. It is thread-safe, fork-safe and picklable.

    A tensor is a NumPy array, a scalar, nested lists, a CPU tensor of TensorFlow or PyTorch, or a
    TensorProto. `spec` is checked before the ops and `output_spec` after them. A call that fails
    raises a `tilecast.Error`.

    Args:
        address: "host:port", "unix:path" or "ipv4:ip:port,ip:port". By default $TILECAST_SERVER,
            or 127.0.0.1:50051. Calls are spread over all the addresses that it resolves to.
        timeout: The default timeout of a call in seconds, including retries. None for no limit.
        retries: The maximum number of retries, with backoff, while the server is unavailable.
        tls: True for TLS with the system's CAs, or a `Tls`.
        token: A bearer token.
        token_file: A file that contains the token. Each call rereads it, so it can be rotated.
        insecure: Allows sending a token to a remote host without TLS, as in a service mesh.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        timeout: float | None = None,
        retries: int = 5,
        tls: bool | Tls = False,
        token: str | None = None,
        token_file: PathLike | None = None,
        insecure: bool = False,
    ) -> None:
        self.address = select_address(address)
        self._options = options = _Options(
            timeout=timeout,
            retries=retries,
            tls=normalize_tls(tls),
            token=token,
            token_file=make_absolute_path(token_file, "token_file"),
            insecure=insecure,
        )
        if not isinstance(insecure, bool):  # The string "false" is true.
            raise InvalidArgumentError(f"insecure is {insecure!r}; expected a bool")
        bearer_token = None
        if token is not None or token_file is not None:
            bearer_token = BearerToken(token, options.token_file)
            if not (options.tls or insecure or is_local(self.address)):
                raise InvalidArgumentError(
                    f"the token would be sent to {self.address} in plaintext; pass tls=True, "
                    "or in a service mesh insecure=True"
                )
        self._connection = Connection(self.address, options.tls, bearer_token)

    def __getstate__(self) -> dict[str, Any]:
        """Returns the constructor's arguments, which name files but omit their contents."""
        return {"address": self.address, **vars(self._options)}

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        Client.__init__(self, **arguments)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the connection, and cancels the calls in progress."""
        self._connection.close()

    def tile(
        self,
        tensor: TensorLike,
        multiples: Iterable[SupportsIndex],
        *,
        spec: SpecLike | None = None,
        output_spec: SpecLike | None = None,
        timeout: float | None = None,
    ) -> Array:
        """Repeats a tensor `multiples[i]` times along each dimension i."""
        op = Tile(multiples)
        return self.transform(tensor, op, spec=spec, output_spec=output_spec, timeout=timeout).array

    def cast(
        self,
        tensor: TensorLike,
        dtype: DTypeLike,
        *,
        truncate: bool = False,
        overflow: Overflow = "refuse",
        spec: SpecLike | None = None,
        output_spec: SpecLike | None = None,
        timeout: float | None = None,
    ) -> Array:
        """Converts each element. A value that does not fit is refused, unless `overflow` is set."""
        op = Cast(dtype, truncate, overflow)
        return self.transform(tensor, op, spec=spec, output_spec=output_spec, timeout=timeout).array

    def transform(
        self,
        tensor: TensorLike,
        *ops: Op,
        spec: SpecLike | None = None,
        output_spec: SpecLike | None = None,
        timeout: float | None = None,
    ) -> Result:
        """Applies the ops in order."""
        fields, budget = (
            serialize_transform_fields(ops, spec, output_spec),
            self._make_budget(timeout),
        )
        return _transfer.transform_tensor(
            self._connection, encode_tensor(tensor, len(fields)), fields, budget
        )

    def chunks(
        self,
        tensor: TensorLike,
        *ops: Op,
        spec: SpecLike | None = None,
        output_spec: SpecLike | None = None,
        timeout: float | None = None,
    ) -> Generator[Chunk]:
        """Like `transform`, but yields the result in chunks. Retries stop at the first chunk."""
        fields, budget = (
            serialize_transform_fields(ops, spec, output_spec),
            self._make_budget(timeout),
        )
        chunks = _transfer.stream_chunks(
            self._connection, encode_tensor(tensor, len(fields)), fields, budget
        )
        return restrict_to_process(chunks)

    def batch(
        self,
        tensors: Iterable[TensorLike],
        *ops: Op,
        spec: SpecLike | None = None,
        output_spec: SpecLike | None = None,
        timeout: float | None = None,
    ) -> Generator[Result | Error]:
        """Transforms many tensors on one stream, and yields each one's result or error in order.

        `tensors` may be infinite. It is read on another thread, a few MiB ahead of the results.
        """
        fields, budget = (
            serialize_transform_fields(ops, spec, output_spec),
            self._make_budget(timeout),
        )
        outcomes = Batch(self._connection, fields, budget).run(iterate_tensors(tensors))
        return restrict_to_process(outcomes)

    def check(
        self,
        tensor: TensorLike,
        *ops: Op,
        spec: SpecLike | None = None,
        output_spec: SpecLike | None = None,
        timeout: float | None = None,
    ) -> Shape:
        """Runs the checks of `transform`, with exact counts, and returns the result's shape."""
        fields = serialize_transform_fields(ops, spec, output_spec, validate_only=True)
        budget = self._make_budget(timeout)
        reply = _transfer.check_tensor(
            self._connection, encode_tensor(tensor, len(fields)), fields, budget
        )
        return read_shape(reply.shape)

    def validate(
        self, tensor: TensorLike, spec: SpecLike, *, timeout: float | None = None
    ) -> Verdict:
        """Checks a tensor against a spec. A violation gives a false verdict, not an error."""
        source, fields = encode_tensor(tensor), serialize_validate_fields(spec)
        if not isinstance(source, Upload):
            request = embed_tensor(_schemas.ValidateRequest.TENSOR_FIELD_NUMBER, source, fields)
            reply = _schemas.ValidateResponse.FromString(
                self._call_with_retries("Validate", request, timeout)
            )
            report = None if reply.valid else read_report(reply.report)
            return Verdict(reply.valid, reply.spec_version, report)
        fields = serialize_transform_fields((), spec, validate_only=True)
        try:
            reply = _transfer.check_tensor(
                self._connection, source, fields, self._make_budget(timeout)
            )
        except Error as error:
            if error.report is None or error.report.spec is None:
                raise
            return Verdict(False, error.report.spec.version, error.report)
        return Verdict(True, reply.input_spec_version)

    def register_spec(
        self, spec: Spec | Any, *, name: str | None = None, timeout: float | None = None
    ) -> SpecSummary:
        """Adds a version of a spec, unless the latest version is equivalent.

        Also takes TensorFlow's TensorSpec, BoundedTensorSpec and BoundedTensorSpecProto. `name`
        overrides the spec's name.
        """
        request = _schemas.serialize(
            _schemas.RegisterSpecRequest, spec=_specs.make_spec_proto(spec, name)
        )
        reply = self._call_with_retries("RegisterSpec", request, timeout)
        return _specs.read_summary(_schemas.SpecSummary.FromString(reply))

    def get_spec(self, name: str, version: int = 0, *, timeout: float | None = None) -> Spec:
        """Returns one version of a spec, by default the latest, with its bounds as arrays."""
        request = _schemas.serialize(_schemas.GetSpecRequest, name=name, version=version)
        return _specs.read_spec(
            _schemas.Spec.FromString(self._call_with_retries("GetSpec", request, timeout))
        )

    def list_specs(self, *, timeout: float | None = None) -> list[SpecSummary]:
        """Returns each spec's latest version, sorted by name. `timeout` applies to each page."""
        summaries: list[SpecSummary] = []
        page_token = ""
        while True:
            request = _schemas.serialize(_schemas.ListSpecsRequest, page_token=page_token)
            page = _schemas.ListSpecsResponse.FromString(
                self._call_with_retries("ListSpecs", request, timeout)
            )
            summaries += map(_specs.read_summary, page.specs)
            if not (page_token := page.next_page_token):
                return summaries

    def delete_spec(self, name: str, *, timeout: float | None = None) -> None:
        """Deletes every version of a spec. Never retried: that could delete a newer version."""
        request = _schemas.serialize(_schemas.DeleteSpecRequest, name=name)
        self._connection.call("DeleteSpec", request, self._make_budget(timeout))

    def _make_budget(self, timeout: float | None) -> RetryBudget:
        return RetryBudget(
            self._options.timeout if timeout is None else timeout, self._options.retries
        )

    def _call_with_retries(self, method: str, request: bytes, timeout: float | None) -> bytes:
        budget = self._make_budget(timeout)
        return budget.run(lambda: self._connection.call(method, request, budget))
