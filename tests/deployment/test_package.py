"""The tarball that `./dev package` made, unpacked outside the checkout."""

import re
from pathlib import Path

import pytest

from cluster import Server
from processes import ROOT, run_command

GLIBC = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|resolv|rt))\.so\.\d")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    directory = tmp_path_factory.mktemp("with a space")
    [tarball] = ROOT.glob("build/package/*.tar.gz")
    run_command(
        "tar", "--extract", "--strip-components=1", "--file", tarball, "--directory", directory
    )
    return directory


def test_the_programs_work_with_only_the_systems_glibc(package, tmp_path):
    flags = "--listen=127.0.0.1:0", f"--registry={tmp_path}/registry.db"
    with Server(tmp_path / "log", *flags, program=package / "bin/tilecast-server") as server:

        def run_cli(arguments):
            environment = {"TILECAST_SERVER": server.get_logged_address()}
            return run_command(package / "bin/tilecast", *arguments.split(), env=environment)

        run_cli("spec register --name a --dtype float32 --max 9")
        assert run_cli("transform [1.5,2] --spec a --cast int8 --tile 2") == "[1 2 1 2]\n"

        mapped = re.findall(r" (/.*\.so.*)", Path(f"/proc/{server.pid}/maps").read_text())
        assert str(package / "lib/libssl.so.3") in mapped
        for library in map(Path, mapped):
            assert library.parent == package / "lib" or GLIBC.fullmatch(library.name)


def test_every_file_that_the_manual_refers_to_is_included(package):
    manual = package / "share/doc/tilecast"
    references = set()
    for page in [manual / "README.md", *manual.glob("docs/*.md")]:
        text = page.read_text()
        links = re.findall(r"\]\(([\w./-]+)[#)]", text)
        references |= {page.parent / link for link in links}
        if page.name != "development.md":  # It describes the checkout.
            paths = re.findall(r"(?<![\w/])(?:\./)?((?:client|docker|proto)/[\w./-]*\w)", text)
            references |= {manual / path for path in paths if not path.startswith("docker/secrets")}
    assert manual / "docker/make-secrets.sh" in references
    assert {path for path in references if not path.exists()} == set()


def test_the_manual_includes_no_untracked_file(package):
    """Such as docker/secrets/, or the build output of an example."""
    manual = package / "share/doc/tilecast"
    files = {str(file.relative_to(manual)) for file in manual.rglob("*") if file.is_file()}
    sources = run_command("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    assert {file for file in files if not file.startswith("licences/")} <= set(sources.splitlines())


def test_the_server_accepts_the_secrets_of_the_included_script(package, tmp_path):
    run_command(package / "share/doc/tilecast/docker/make-secrets.sh", tmp_path / "secrets")
    security = "--tls-cert=secrets/tls.crt", "--tls-key=secrets/tls.key", "--tokens=secrets/tokens"
    flags = "--listen=127.0.0.1:0", "--registry=:memory:", *security
    with Server(tmp_path / "log", *flags, program=package / "bin/tilecast-server") as server:
        client = package / "bin/tilecast", f"--server={server.get_logged_address()}"
        arguments = "--tls-ca=tls.crt", "--token-file=user.token", "tile", "[1]", "--multiples=2"
        assert run_command(*client, *arguments, cwd=tmp_path / "secrets") == "[1 1]\n"


def test_no_file_refers_to_the_build_environment(package):
    for file in [*package.glob("bin/*"), *package.glob("lib/*")]:
        assert bytes(ROOT / ".dev") not in file.read_bytes(), file


def test_the_manual_states_the_required_glibc(package):
    files = [*package.glob("bin/*"), *package.glob("lib/*")]
    minors = [
        minor for file in files for minor in re.findall(rb"GLIBC_2\.(\d+)", file.read_bytes())
    ]
    assert f"glibc 2.{max(map(int, minors))} or later" in (ROOT / "docs/deployment.md").read_text()


def test_every_bundled_library_has_its_licence(package):
    licences = package / "share/doc/tilecast/licences"
    names = {line.split()[0] for line in (licences / "INDEX").read_text().splitlines()}
    assert names >= {"cli11", "libgrpc", "libpq", "libsqlite", "libstdcxx", "openssl"}
    for name in names - {"libsqlite"}:  # SQLite is in the public domain.
        assert any((licences / name).iterdir()), name
