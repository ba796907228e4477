"""The Python client with TLS, mutual TLS and tokens."""

import os
import pickle
import subprocess
import traceback
from unittest import mock

import numpy as np
import pytest

import tilecast
from servers import Server
from tilecast import Client, Tls

USER_TOKEN, ADMIN_TOKEN = "user-secret-0123456789", "admin-secret-0123456789"
SPEC = tilecast.Spec("a", "bool", ())


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A directory with a token file, two CAs, and a server and client key pair from the first."""
    directory = tmp_path_factory.mktemp("security")
    issuer_flags = "-CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:tiles.test,IP:127.0.0.1"
    for name, extra_flags in {
        "ca": "",
        "other": "",
        "server": issuer_flags,
        "client": issuer_flags,
    }.items():
        command = f"""openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256
                      -subj /CN={name} -out {name}.pem -keyout {name}.key {extra_flags}"""
        subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
    (directory / "tokens").write_text(f"user {USER_TOKEN}\nadmin {ADMIN_TOKEN}\n")
    return directory


def start_tls_server(files, *flags):
    return Server("--tls-cert", files / "server.pem", "--tls-key", files / "server.key", *flags)


def call_tile(address, **options):
    with Client(address, retries=1, timeout=30, **options) as client:
        return client.tile([1], [2]).tolist()


def test_token_is_sent_with_every_call_type(files):
    tls, large = Tls(ca=files / "ca.pem"), np.zeros(1 << 20)
    with start_tls_server(files, "--tokens", files / "tokens") as server:
        with Client(server.address, tls=tls, token=USER_TOKEN) as user:
            assert [len(each.array) for each in user.batch([[1], large])] == [1, 1 << 20]
            with pytest.raises(tilecast.PermissionDeniedError):
                user.register_spec(SPEC)
        with Client(server.address, tls=tls, token=ADMIN_TOKEN) as admin:
            assert admin.register_spec(SPEC).version == 1
            assert ADMIN_TOKEN not in repr(admin) + repr(vars(admin))
        for token in (None, "unknown"):
            with Client(server.address, tls=tls, token=token) as unauthenticated:
                for tensor in ([1], large):
                    with pytest.raises(tilecast.UnauthenticatedError):
                        list(unauthenticated.batch([tensor]))


def test_mutual_tls(files, tmp_path):
    for name in ("ca.pem", "client.pem", "client.key"):  # As an editor on Windows saves them.
        (tmp_path / name).write_text((files / name).read_text(), "utf-8-sig", newline="\r\n")
    tls = Tls(ca=tmp_path / "ca.pem", cert=tmp_path / "client.pem", key=tmp_path / "client.key")
    with start_tls_server(files, "--tls-client-ca", files / "ca.pem") as server:
        assert call_tile(server.address, tls=tls) == [1, 1]
        with pytest.raises(tilecast.UnavailableError, match="a trusted client certificate"):
            call_tile(server.address, tls=Tls(ca=files / "ca.pem"))


def test_server_certificate_is_verified(files, monkeypatch):
    ca = files / "ca.pem"
    with start_tls_server(files) as server:
        assert call_tile(server.address, tls=Tls(ca=ca, server_name="tiles.test")) == [1, 1]
        assert call_tile(f"ipv4:{server.address},{server.address}", tls=Tls(ca=ca)) == [1, 1]
        for tls, cause in [
            (Tls(ca=ca, server_name="other.test"), "another server name"),
            (Tls(ca=files / "other.pem"), "not from a trusted CA"),
            (True, "not from a trusted CA"),
            (False, "may expect TLS"),
        ]:
            with pytest.raises(tilecast.UnavailableError, match=cause):
                call_tile(server.address, tls=tls)
        monkeypatch.setenv("SSL_CERT_FILE", str(ca))
        assert call_tile(server.address, tls=True) == [1, 1]


@pytest.mark.parametrize("key_flags", ["ed25519", "ec -pkeyopt ec_paramgen_curve:P-521"])
def test_unsupported_server_key_type_is_diagnosed(tmp_path, key_flags):
    command = f"""openssl req -x509 -days 2 -nodes -newkey {key_flags} -subj /CN=server
                  -addext subjectAltName=IP:127.0.0.1 -out server.pem -keyout server.key"""
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    with (
        start_tls_server(tmp_path) as server,
        pytest.raises(tilecast.UnavailableError, match="key type that grpcio does not support"),
    ):
        call_tile(server.address, tls=Tls(ca=tmp_path / "server.pem"))


def test_tls_to_a_plaintext_server(server):
    with pytest.raises(tilecast.UnavailableError, match="plaintext, not TLS"):
        call_tile(server.address, tls=True)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ({"ca": "missing"}, "cannot read the CA file: No such file"),
        ({"ca": "tokens"}, "no certificate in PEM"),
        ({"cert": "client.pem"}, "given together"),
        ({"cert": "client.pem", "key": "other.key"}, "matching pair"),
    ],
)
def test_invalid_tls_files(files, names, cause):
    with pytest.raises(tilecast.InvalidArgumentError, match=cause):
        Client("unix:unused", tls=Tls(**{key: files / name for key, name in names.items()}))


def test_token_file_with_bom_or_newline(files, tmp_path):
    with Server("--tokens", files / "tokens") as server:
        for text in (USER_TOKEN, f"{USER_TOKEN}\n", f"\ufeff{USER_TOKEN}\r\n"):
            (tmp_path / "token").write_bytes(text.encode())
            assert call_tile(server.address, token_file=tmp_path / "token") == [1, 1]


def test_token_file_is_reread_after_rotation(files, tmp_path, monkeypatch):
    path = tmp_path / "token"
    path.write_text("expired-token")
    monkeypatch.chdir(tmp_path)
    with (
        Server("--tokens", files / "tokens") as server,
        Client(server.address, token_file="token") as client,
    ):
        monkeypatch.chdir(files)
        with pytest.raises(tilecast.UnauthenticatedError):
            client.tile([1], [2])
        path.write_text(USER_TOKEN)
        assert next(client.batch([1])).array == 1

        path.write_text("")  # During a rotation, the previous token stays in use.
        assert client.tile([1], [2]).tolist() == [1, 1]
        path.unlink()
        assert client.tile([1], [2]).tolist() == [1, 1]

        (tmp_path / "admin").write_text(ADMIN_TOKEN)
        path.symlink_to("admin")
        assert client.register_spec(SPEC).version == 1


def test_pickle_keeps_protections_and_omits_file_contents(files, tmp_path, monkeypatch):
    (tmp_path / "token").write_text(USER_TOKEN)
    monkeypatch.chdir(files)
    tls = Tls(ca="ca.pem", cert="client.pem", key="client.key")
    flags = "--tls-client-ca", files / "ca.pem", "--tokens", files / "tokens"
    with start_tls_server(files, *flags) as server:
        pickled = pickle.dumps(Client(server.address, tls=tls, token_file=tmp_path / "token"))
        assert USER_TOKEN.encode() not in pickled
        assert b"PRIVATE KEY" not in pickled
        monkeypatch.chdir(tmp_path)
        with pickle.loads(pickled) as client:
            assert client.tile([1], [2]).tolist() == [1, 1]


@pytest.mark.parametrize(
    "options",
    [
        {"token": each}
        for each in (
            "",
            f"user {USER_TOKEN}",
            f"{USER_TOKEN}\nx",
            f"{USER_TOKEN}é",
            USER_TOKEN * 999,
        )
    ]
    + [{"token_file": USER_TOKEN}],
    ids=range(6),
)
def test_invalid_token_is_rejected_and_redacted(options):
    with pytest.raises(tilecast.InvalidArgumentError, match="token") as caught:
        Client("unix:unused", **options)
    assert USER_TOKEN not in "".join(traceback.format_exception(caught.value))


@pytest.fixture
def make_channel():
    """Mocks gRPC, so that nothing is resolved or connected to."""
    with mock.patch("grpc.insecure_channel") as make:
        yield make


@pytest.mark.parametrize("value", ["", " "])
def test_empty_address_does_not_select_the_default(make_channel, monkeypatch, value):
    with pytest.raises(tilecast.InvalidArgumentError, match="address is"):
        Client(value)
    monkeypatch.setenv("TILECAST_SERVER", value)
    with pytest.raises(tilecast.InvalidArgumentError, match="TILECAST_SERVER is"):
        Client()
    assert Client("unix:unused").address == "unix:unused"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"token": ""}, "a token must be"),
        ({"token_file": ""}, "token_file must be"),
        ({"token_file": os.devnull}, "a token must be"),
        ({"tls": ""}, "tls has type str"),
        ({"tls": {}}, "tls has type dict"),
        ({"tls": Tls(ca="")}, "tls.ca must be"),
        ({"tls": Tls(cert="", key="")}, "tls.cert must be"),
        ({"tls": Tls(server_name="")}, "tls.server_name must be"),
        ({"token": USER_TOKEN, "insecure": "false"}, "insecure is 'false'"),
    ],
)
def test_empty_or_mistyped_option_does_not_disable_a_protection(options, message):
    with pytest.raises(tilecast.InvalidArgumentError, match=message):
        Client("unix:unused", **options)


@pytest.mark.parametrize(
    "address",
    [
        "tiles.test:1",
        "192.0.2.1:1",
        "127.tiles.test:1",
        "127.0.0.1.tiles.test:1",
        "localhost.test:1",
        "ipv4:127.0.0.1:1,192.0.2.1:1",
        "dns://192.0.2.1/localhost:1",
    ],
)
def test_token_for_a_remote_host_requires_tls(make_channel, address):
    with pytest.raises(tilecast.InvalidArgumentError, match="insecure=True"):
        Client(address, token=USER_TOKEN)
    make_channel.assert_not_called()
    Client(address, token=USER_TOKEN, insecure=True).delete_spec("a")
    make_channel.assert_called()


@pytest.mark.parametrize(
    "address",
    ["localhost:1", "dns:///localhost:1", "[::1]:1", "ipv4:127.0.0.1:1,127.0.0.2:1", "unix:a"],
)
def test_local_address_bypasses_the_http_proxy(make_channel, address):
    Client(address, token=USER_TOKEN).delete_spec("a")
    assert ("grpc.enable_http_proxy", 0) in make_channel.call_args.args[1]
