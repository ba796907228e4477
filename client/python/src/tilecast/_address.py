"""Selects the server's address, and inspects a gRPC target without resolving it."""

import ipaddress
import os
import re

from tilecast._errors import InvalidArgumentError

_DEFAULT_ADDRESS = "127.0.0.1:50051"


def select_address(address: str | None) -> str:
    """Returns `address`, $TILECAST_SERVER or the default. An empty value is an error."""
    source = "address"
    if address is None:
        source, address = "TILECAST_SERVER", os.environ.get("TILECAST_SERVER", _DEFAULT_ADDRESS)
    if not (isinstance(address, str) and address.strip()):
        raise InvalidArgumentError(f"{source} is {address!r}; expected an address like host:port")
    return address.strip()


def split_address_list(target: str) -> list[str]:
    """Returns each HOST:PORT of an "ipv4:" or "ipv6:" target, and [] for any other scheme."""
    scheme, _, addresses = target.partition(":")
    return addresses.lstrip("/").split(",") if scheme in ("ipv4", "ipv6") else []


def _is_loopback(address: str) -> bool:
    host = re.sub(r":\d+\Z", "", address)
    try:
        return host in ("localhost", "[::1]") or ipaddress.IPv4Address(host).is_loopback
    except ValueError:
        return False


def is_local(target: str) -> bool:
    """Returns whether `target` is a loopback address or a Unix socket."""
    if target.startswith(("unix:", "unix-abstract:")):
        return True
    return all(map(_is_loopback, split_address_list(target) or [re.sub("^dns:(///)?", "", target)]))
