"""TLS and bearer tokens. Error messages omit argument values, which may be secrets."""

import dataclasses
import os
import re
import ssl
from contextlib import suppress
from pathlib import Path

import grpc

from tilecast._errors import InvalidArgumentError

PathLike = str | os.PathLike[str]

_TOKEN_PATTERN = re.compile(r"\s*([!-~]{1,4096})\s*")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tls:
    """TLS options. The files are in PEM format, and the client's constructor reads them.

    Attributes:
        ca: The CAs that may sign the server's certificate. By default, the system's.
        cert: The client's certificate, for mutual TLS.
        key: That certificate's key, with no passphrase.
        server_name: The name on the server's certificate, if it is not the address's host.
    """

    ca: PathLike | None = None
    cert: PathLike | None = None
    key: PathLike | None = dataclasses.field(default=None, repr=False)
    server_name: str | None = None


def make_absolute_path(path: PathLike | None, parameter: str) -> Path | None:
    """Makes `path` independent of the working directory. A rotation can change its symlinks."""
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise InvalidArgumentError(f"{parameter} must be a nonempty path or None")
    return Path(path).absolute()


def normalize_tls(tls: bool | Tls | None) -> Tls | None:
    """Validates the `tls` argument. Returns None for plaintext, or a Tls with absolute paths."""
    if tls is None or isinstance(tls, bool):
        return Tls() if tls else None
    if not isinstance(tls, Tls):
        raise InvalidArgumentError(f"tls has type {type(tls).__name__}; expected a bool or a Tls")
    if tls.server_name == "":
        raise InvalidArgumentError("tls.server_name must be a nonempty string or None")
    return Tls(
        ca=make_absolute_path(tls.ca, "tls.ca"),
        cert=make_absolute_path(tls.cert, "tls.cert"),
        key=make_absolute_path(tls.key, "tls.key"),
        server_name=tls.server_name,
    )


def _read_file(path: PathLike, description: str) -> bytes:
    try:
        return Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise InvalidArgumentError(f"cannot read {description}: {error.strerror}") from None


def _validate_pem_files(tls: Tls) -> None:
    """gRPC only logs an invalid file, and then fails to connect."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if tls.ca is not None:
            context.load_verify_locations(tls.ca)
    except ssl.SSLError:
        raise InvalidArgumentError("the CA file has no certificate in PEM format") from None
    try:
        if tls.cert is not None:
            context.load_cert_chain(tls.cert, tls.key, password="")
    except ssl.SSLError:
        raise InvalidArgumentError(
            "the client certificate and key must be a matching pair in PEM format, "
            "with no passphrase"
        ) from None


def load_tls_credentials(tls: Tls) -> grpc.ChannelCredentials:
    if (tls.cert is None) != (tls.key is None):
        raise InvalidArgumentError("tls.cert and tls.key must be given together")
    # By default, grpcio trusts its bundled CAs instead of the system's.
    ca = tls.ca or ssl.get_default_verify_paths().cafile
    roots = _read_file(ca, "the CA file") if ca else None
    key = _read_file(tls.key, "the client key") if tls.key else None
    chain = _read_file(tls.cert, "the client certificate") if tls.cert else None
    _validate_pem_files(tls)
    return grpc.ssl_channel_credentials(roots, key, chain)


class BearerToken:
    """A fixed token, or the current contents of a token file."""

    def __init__(self, token: str | None, path: Path | None) -> None:
        if token is not None and path is not None:
            raise InvalidArgumentError("token and token_file are both set; expected only one")
        self._token = _parse_token(token) if path is None else _read_token(path)
        # A pipe can be read only once.
        self._path = path if path is not None and path.is_file() else None

    def get_current(self) -> str:
        """Rereads the file. If it is missing or invalid, as in mid-rotation, keeps the token."""
        if self._path is not None:
            with suppress(InvalidArgumentError):
                self._token = _read_token(self._path)
        return self._token


def _read_token(path: Path) -> str:
    return _parse_token(_read_file(path, "the token file").decode(errors="replace"))


def _parse_token(text: object) -> str:
    if not (isinstance(text, str) and (match := _TOKEN_PATTERN.fullmatch(text))):
        raise InvalidArgumentError(
            "a token must be a str of 1 to 4096 printable ASCII characters, with no space and no "
            "role prefix; a token file must be UTF-8"
        )
    return match[1]
