"""Replicas with TLS and tokens on one PostgreSQL, as docker/ deploys them, but on loopback."""

import contextlib
import http.client
import re
import shutil

import tilecast
from dns_server import DnsServer
from processes import (
    ROOT,
    UNPRIVILEGED_PREFIX,
    Process,
    command_succeeds,
    find_free_port,
    run_command,
)

HOSTS = [f"127.0.0.{number}" for number in (2, 3, 4)]


def create_secrets(checkout, *hosts):
    """Copies docker/ without any secrets to `checkout`, and returns a new docker/secrets there."""
    shutil.copytree(ROOT / "docker", checkout / "docker", ignore=shutil.ignore_patterns("secrets"))
    run_command(checkout / "docker/make-secrets.sh", checkout / "docker/secrets", *hosts)
    return checkout / "docker/secrets"


class Postgres(Process):
    def __init__(self, directory, password):
        data, password_file, self._port = (
            directory / "postgres",
            directory / "password",
            find_free_port(),
        )
        password_file.write_text(password)
        login = ["--username=tilecast", "--auth=scram-sha-256", f"--pwfile={password_file}"]
        run_command(*UNPRIVILEGED_PREFIX, "initdb", "--no-sync", "--no-locale", *login, data)
        listen = ["-h", "127.0.0.1", "-p", str(self._port), "-k", ""]
        # POSIX shared memory would leak after SIGKILL.
        memory = "--dynamic_shared_memory_type=mmap"
        command = [*UNPRIVILEGED_PREFIX, "postgres", "-D", data, memory, *listen]
        super().__init__(command, directory / "postgres.log")
        self.url = f"postgresql://tilecast@127.0.0.1:{self._port}/postgres"

    def is_ready(self):
        return command_succeeds("pg_isready", "--dbname", self.url)

    def __exit__(self, *exception):
        self.stop()  # A clean shutdown frees the System V segment.


class Server(Process):
    def __init__(self, log, *flags, program=ROOT / "build/bin/tilecast-server", environment=()):
        super().__init__([program, *flags], log, environment)

    def is_ready(self):
        return re.search(r"listening on .*\n", self.read_log()) is not None

    def get_logged_address(self, prefix="listening on"):
        return re.search(rf'{prefix} ([^\s"]+)', self.read_log())[1]

    def fetch_metrics(self):
        connection = http.client.HTTPConnection(self.get_logged_address("metrics at"), timeout=30)
        with contextlib.closing(connection):
            connection.request("GET", "/metrics")
            return connection.getresponse().read().decode()

    def fetch_metric(self, series):
        match = re.search(rf"^{re.escape(series)} (\S+)$", self.fetch_metrics(), re.MULTILINE)
        return float(match[1]) if match else 0

    def fetch_transform_count(self):
        return self.fetch_metric('tilecast_calls_total{code="OK",method="Transform"}')


class Nginx(Process):
    """docker/nginx.conf, with only its addresses, its paths and `replacements` changed."""

    def __init__(self, cluster, replacements=()):
        self._cluster, directory = cluster, cluster.directory
        self.address = f"127.0.0.1:{find_free_port()}"
        text = (ROOT / "docker/nginx.conf").read_text()
        for old, new in {
            "listen 50051": f"listen {self.address}",
            "127.0.0.11": cluster.dns_server.address,
            "tilecast:50051": f"tilecast:{cluster.port}",
            "/run/secrets": str(cluster.mounted_secrets),
            **dict(replacements),
        }.items():
            assert old in text
            text = text.replace(old, new)
        (directory / "nginx.conf").write_text(text)
        (directory / "var/tmp/nginx").mkdir(parents=True)
        flags = ["-p", directory, "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off; pid pid;"]
        super().__init__([*UNPRIVILEGED_PREFIX, "nginx", *flags], directory / "nginx.log")

    def is_ready(self):
        client = self._cluster.connect(self.address, retries=0)
        with client, contextlib.suppress(tilecast.UnavailableError):
            return client.check([1]) == (1,)
        return False


class Cluster(contextlib.ExitStack):
    """A database and a DNS server, to which tests add replicas. `with` stops them all."""

    def __init__(self, directory):
        super().__init__()
        self.directory, self.port = directory, find_free_port()
        self.secrets = create_secrets(directory, *HOSTS)
        # Compose bind-mounts single files. Like those mounts, a hard link does not follow a rename.
        self.mounted_secrets = directory / "mounted"
        self.mounted_secrets.mkdir()
        for name in ("tls.crt", "tls.key", "tokens"):
            (self.mounted_secrets / name).hardlink_to(self.secrets / name)
        self.password = re.search("PGPASSWORD=(.*)", self.read_secret("database.env"))[1]
        self.database = self.enter_context(Postgres(directory, self.password))
        self.dns_server = self.enter_context(DnsServer())
        self.address = f"dns://{self.dns_server.address}/tilecast:{self.port}"
        self.replicas = []

    def read_secret(self, name):
        return (self.secrets / name).read_text().strip()

    def add_replicas(self, count, *flags):
        """Starts `count` replicas concurrently, then publishes their addresses in DNS."""
        hosts = HOSTS[len(self.replicas) :][:count]
        added = [self.push(self._make_replica(host, flags)) for host in hosts]
        for replica in added:
            replica.launch()
        for replica in added:
            replica.wait_until_ready()
        self.replicas += added
        self.dns_server.hosts = self.dns_server.hosts + hosts

    def connect(self, address, role="admin", **options):
        defaults = {
            "tls": tilecast.Tls(ca=self.secrets / "tls.crt"),
            "token": self.read_secret(f"{role}.token"),
            "timeout": 60,
        }
        return self.enter_context(tilecast.Client(address, **defaults | options))

    def start_nginx(self, replacements=()):
        return self.enter_context(Nginx(self, replacements))

    def _make_replica(self, host, flags):
        environment = {
            "PGPASSWORD": self.password,
            "TILECAST_REGISTRY": self.database.url,
            "TILECAST_LISTEN": f"{host}:{self.port}",
            "TILECAST_METRICS_LISTEN": f"{host}:0",
            "TILECAST_TLS_CERT": self.mounted_secrets / "tls.crt",
            "TILECAST_TLS_KEY": self.mounted_secrets / "tls.key",
            "TILECAST_TOKENS": self.mounted_secrets / "tokens",
        }
        return Server(self.directory / f"{host}.log", *flags, environment=environment)
