"""docker/make-secrets.sh, and the certificate renewal that the manual documents for Compose."""

import shlex
import shutil
import socket
import ssl
import subprocess

import pytest

import tilecast
from cluster import create_secrets
from load import Load
from manual import read_commands
from processes import ROOT, run_command, wait_until

MAKE_SECRETS = ROOT / "docker/make-secrets.sh"


def run_documented_command(cluster, nginx, command):
    """Runs `command` in the cluster's checkout, with `nginx` in place of the nginx container."""
    in_container = "docker compose -f docker/compose.yaml exec nginx nginx"
    command = command.replace(in_container, shlex.join(map(str, nginx.command)))
    assert not command.startswith("docker ")
    path = f"PATH={shlex.quote(str(ROOT / 'build/bin'))}:$PATH TILECAST_SERVER={nginx.address}"
    return run_command("bash", "-c", f"{path} {command}", cwd=cluster.directory)


def read_certificate(secrets):
    """Returns the first certificate of tls.crt, in DER."""
    pem = (secrets / "tls.crt").read_text()
    return ssl.PEM_cert_to_DER_cert(pem[: pem.index(ssl.PEM_FOOTER)] + ssl.PEM_FOOTER)


def fetch_certificate(address, trusted_file, name="tilecast"):
    """Returns the certificate that `address` presents, in DER, after strict verification."""
    context = ssl.create_default_context(cafile=trusted_file)
    context.set_alpn_protocols(["h2"])
    host, port = address.split(":")
    with (
        socket.create_connection((host, port), timeout=60) as connection,
        context.wrap_socket(connection, server_hostname=name) as tls,
    ):
        return tls.getpeercert(binary_form=True)


def wait_until_serving_certificate(cluster, addresses):
    expected = read_certificate(cluster.secrets)

    def all_present_it():
        try:
            trusted_file = cluster.secrets / "tls.crt"
            return all(fetch_certificate(each, trusted_file) == expected for each in addresses)
        except ssl.SSLCertVerificationError:  # The previous authority's certificate.
            return False

    wait_until(all_present_it, f"{addresses} to present the new certificate")


def read_files(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


def write_self_signed_certificate(secrets):
    flags = "-x509 -key tls.key -subj /CN=tilecast -addext subjectAltName=DNS:tilecast,IP:127.0.0.1"
    run_command("openssl", "req", *flags.split(), "-out", "tls.crt", cwd=secrets)


def assert_refused_without_changes(secrets, arguments, message):
    before = read_files(secrets)
    process = subprocess.run([MAKE_SECRETS, *arguments], capture_output=True, text=True)
    assert process.returncode != 0
    assert message in process.stderr
    assert read_files(secrets) == before


@pytest.mark.parametrize("first_to_reload", ["nginx", "replicas"])
def test_the_documented_renewal_fails_no_call(cluster, first_to_reload):
    cluster.add_replicas(3)
    nginx = cluster.start_nginx()
    replica_addresses = [replica.get_logged_address() for replica in cluster.replicas]
    original_certificate = read_certificate(cluster.secrets)
    # The copy that a client on another machine received before the renewal.
    client_tls = tilecast.Tls(ca=shutil.copy(cluster.secrets / "tls.crt", cluster.directory))
    renew, reload_nginx = read_commands("Renewal under Compose")

    with Load(cluster.connect(nginx.address, tls=client_tls)) as load:
        load.wait_for_progress()
        run_documented_command(cluster, nginx, renew)
        if first_to_reload == "replicas":
            wait_until_serving_certificate(cluster, replica_addresses)
            load.wait_for_progress()
        run_documented_command(cluster, nginx, reload_nginx)
        wait_until_serving_certificate(cluster, [nginx.address, *replica_addresses])
        load.wait_for_progress()
    assert load.failures == []
    assert "[error]" not in nginx.read_log()  # So no retry has hidden a 502.

    assert read_certificate(cluster.secrets) != original_certificate
    assert cluster.connect(nginx.address, tls=client_tls, retries=0).check([1]) == (1,)
    assert "load" in run_documented_command(cluster, nginx, read_commands("Compose")[-1])


def test_a_key_that_does_not_match_the_certificate_fails_no_call(cluster):
    cluster.add_replicas(1)
    [replica], nginx = cluster.replicas, cluster.start_nginx()
    renewed = shutil.copytree(cluster.secrets, cluster.directory / "renewed")
    run_command(MAKE_SECRETS, "--renew", renewed)
    _, reload_nginx = read_commands("Renewal under Compose")

    with Load(cluster.connect(nginx.address)) as load:
        shutil.copyfile(renewed / "tls.crt", cluster.secrets / "tls.crt")
        wait_until(lambda: "tls.key" in replica.read_log(), "the replica to report the mismatch")
        with pytest.raises(AssertionError, match="key values mismatch"):
            run_documented_command(cluster, nginx, reload_nginx)
        load.wait_for_progress()

        shutil.copyfile(renewed / "tls.key", cluster.secrets / "tls.key")
        run_documented_command(cluster, nginx, reload_nginx)
        wait_until_serving_certificate(cluster, [nginx.address, replica.get_logged_address()])
        load.wait_for_progress()
    assert load.failures == []
    assert "[error]" not in nginx.read_log()


def test_the_documented_steps_give_a_self_signed_deployment_an_authority(cluster):
    write_self_signed_certificate(cluster.secrets)
    for name in ("ca.crt", "ca.key"):
        (cluster.secrets / name).unlink()
    cluster.add_replicas(1)
    nginx = cluster.start_nginx()
    addresses = [nginx.address, cluster.replicas[0].get_logged_address()]
    assert_refused_without_changes(
        cluster.secrets, ["--renew", cluster.secrets], "--replace-authority"
    )

    for heading in ("Replacing the authority", "Renewal under Compose"):
        for command in read_commands(heading):
            run_documented_command(cluster, nginx, command)
        wait_until_serving_certificate(cluster, addresses)
        assert cluster.connect(nginx.address).tile([1], [2]).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("option", "expected_changes"),
    [
        ("--renew", {"tls.crt", "tls.key"}),
        ("--replace-authority", {"ca.crt", "ca.key", "tls.crt", "tls.key"}),
    ],
)
def test_a_new_certificate_keeps_the_hosts_and_other_secrets(tmp_path, option, expected_changes):
    secrets = create_secrets(tmp_path, "old.example", "192.0.2.7", "2001:db8::7")
    before = read_files(secrets)
    run_command(MAKE_SECRETS, option, secrets, "new.example")
    after = read_files(secrets)
    assert {name for name in after if after[name] != before[name]} == expected_changes

    verify = "openssl", "verify", "-x509_strict", "-trusted", "ca.crt"
    for name in ("tilecast", "localhost", "old.example", "new.example"):
        run_command(*verify, "-verify_hostname", name, "tls.crt", cwd=secrets)
    for address in ("127.0.0.1", "192.0.2.7", "2001:db8::7"):
        run_command(*verify, "-verify_ip", address, "tls.crt", cwd=secrets)
    assert secrets.stat().st_mode & 0o777 == 0o700
    assert (secrets / "ca.key").stat().st_mode & 0o777 == 0o600


def test_bad_arguments_change_nothing(tmp_path):
    secrets = create_secrets(tmp_path)
    assert_refused_without_changes(secrets, [secrets], "use --renew")
    assert_refused_without_changes(secrets, [secrets, "--renew"], "Usage")
    assert_refused_without_changes(secrets, ["--renew", secrets, "a.example,b"], "a.example,b")
    assert_refused_without_changes(secrets, ["--renew", secrets, "1.2.3"], "1.2.3")


def test_renewal_does_not_overwrite_a_certificate_from_another_issuer(tmp_path):
    secrets = create_secrets(tmp_path)
    write_self_signed_certificate(secrets)
    assert_refused_without_changes(secrets, ["--renew", secrets], "was not issued by ca.crt")


def test_renewal_refuses_an_authority_that_expires_before_the_certificate(tmp_path):
    secrets = create_secrets(tmp_path)
    shorten = "openssl x509 -in ca.crt -signkey ca.key -days 30"
    (secrets / "ca.crt").write_text(run_command(*shorten.split(), cwd=secrets))
    assert_refused_without_changes(secrets, ["--renew", secrets], "expires within 365 days")
