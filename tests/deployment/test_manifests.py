"""The Kubernetes manifests against a real API server, and the Compose file against Compose.

No container runs here, so each one's settings are also given to a server on loopback.
"""

import base64
import json
import re
import shlex
import subprocess

import pytest

from cluster import Server, create_secrets
from manual import read_commands
from processes import ROOT, Process, command_succeeds, find_free_port, run_command


class Etcd(Process):
    def __init__(self, directory):
        self.url = f"http://127.0.0.1:{find_free_port()}"
        flags = [f"--{use}-client-urls={self.url}" for use in ("listen", "advertise")]
        super().__init__(
            ["etcd", *flags, "--listen-peer-urls=http://127.0.0.1:0"], directory / "etcd.log"
        )

    def is_ready(self):
        return command_succeeds("etcdctl", "--endpoints", self.url, "endpoint", "health")


class ApiServer(Process):
    def __init__(self, directory, etcd):
        secrets, port = create_secrets(directory), find_free_port()
        key, certificate = secrets / "tls.key", secrets / "tls.crt"
        token = (secrets / "admin.token").read_text().strip()
        (directory / "users.csv").write_text(f"{token},test,test,system:masters")
        flags = {
            "etcd-servers": etcd.url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "token-auth-file": "users.csv",
            "service-account-issuer": "test",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
        }
        command = ["kube-apiserver", *(f"--{name}={value}" for name, value in flags.items())]
        super().__init__(command, directory / "api-server.log")
        self.kubectl = [
            "kubectl",
            "--kubeconfig=/dev/null",
            f"--cache-dir={directory}/cache",
            f"--server=https://127.0.0.1:{port}",
            f"--certificate-authority={certificate}",
            f"--token={token}",
            "--namespace=test",
            "--warnings-as-errors",
        ]

    def is_ready(self):
        return command_succeeds(*self.kubectl, "get", "--raw=/readyz")


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """The kubectl command, for a namespace that enforces the restricted Pod Security Standard."""
    directory = tmp_path_factory.mktemp("kubernetes")
    with Etcd(directory) as etcd, ApiServer(directory, etcd) as server:
        kubectl = server.kubectl
        run_command(*kubectl, "create", "namespace", "test")
        run_command(*kubectl, "create", "serviceaccount", "default")
        run_command(
            *kubectl, "label", "namespace", "test", "pod-security.kubernetes.io/enforce=restricted"
        )
        yield kubectl


@pytest.fixture(scope="module")
def objects(kubectl):
    """Each object by its kind, as the API server stored it."""
    apply = "apply", "--validate=strict", "--output=json", "--kustomize"
    stored = json.loads(run_command(*kubectl, *apply, ROOT / "docker/kubernetes"))
    return {item["kind"]: item for item in stored["items"]}


@pytest.fixture
def pod(objects):
    return objects["Deployment"]["spec"]["template"]


def assert_serves(cluster, settings, secrets_directory):
    """Starts a server with a container's environment, moved to loopback and the test's files."""
    usage = run_command(ROOT / "build/bin/tilecast-server", "--help")
    assert {name for name in settings if "TILECAST" in name} <= set(re.findall(r"\w+", usage))
    environment = {
        name: re.sub(r"0\.0\.0\.0:\d+", "127.0.0.1:0", value).replace(secrets_directory, "mounted")
        for name, value in settings.items()
    }
    environment |= {"TILECAST_REGISTRY": cluster.database.url, "PGPASSWORD": cluster.password}
    with Server(
        cluster.directory / "log", "--listen=127.0.0.1:0", environment=environment
    ) as server:
        assert cluster.connect(server.get_logged_address()).tile([1], [2]).tolist() == [1, 1]
        assert server.fetch_metric("tilecast_registry_up") == 1


def test_the_pod_meets_the_restricted_standard(kubectl, pod):
    def create_pod(spec):
        manifest = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec}
        command = [*kubectl, "create", "--dry-run=server", "--filename=-"]
        return subprocess.run(command, input=json.dumps(manifest), capture_output=True, text=True)

    admitted = create_pod(pod["spec"])
    assert admitted.returncode == 0, admitted.stderr
    assert "violates PodSecurity" in create_pod(pod["spec"] | {"securityContext": {}}).stderr


def test_the_selectors_and_references_match(objects, pod):
    labels, [container] = pod["metadata"]["labels"], pod["spec"]["containers"]
    service = objects["Service"]["spec"]
    assert (service["clusterIP"], service["selector"]) == ("None", labels)
    assert service["ports"][0]["targetPort"] in {port["name"] for port in container["ports"]}
    assert objects["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    target = objects["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]
    assert objects[target["kind"]]["metadata"]["name"] == target["name"]


def test_the_pods_settings_work(cluster, pod):
    [container] = pod["spec"]["containers"]
    settings = {each["name"]: each.get("value", "") for each in container["env"]}
    assert_serves(cluster, settings, container["volumeMounts"][0]["mountPath"])

    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert settings["TILECAST_HEALTH_LISTEN"] == f"0.0.0.0:{container[probe]['grpc']['port']}"
    durations = settings["TILECAST_DRAIN_DELAY"], settings["TILECAST_GRACE_PERIOD"]
    seconds = sum(int(duration.removesuffix("s")) for duration in durations)
    assert seconds < pod["spec"]["terminationGracePeriodSeconds"]


def test_the_documented_commands_create_and_renew_the_secrets(kubectl, pod, tmp_path):
    secrets = create_secrets(tmp_path)
    (secrets / "url").write_text("postgresql://tilecast@postgres/tilecast")
    define_kubectl = f'kubectl() {{ command {shlex.join(kubectl)} "$@"; }}'
    certificates = set()
    for heading in ("Kubernetes", "Renewal under Kubernetes"):
        script = "\n".join([define_kubectl, *read_commands(heading)])
        run_command("bash", "-eo", "pipefail", "-c", script, cwd=tmp_path)
        mounted_files = {}
        for source in pod["spec"]["volumes"][0]["projected"]["sources"]:
            secret = run_command(*kubectl, "get", "secret", source["secret"]["name"], "-ojson")
            mounted_files |= json.loads(secret)["data"]
        assert mounted_files.keys() == {"tls.crt", "tls.key", "tokens"}
        for name, contents in mounted_files.items():
            assert base64.b64decode(contents) == (secrets / name).read_bytes()
        certificates.add(mounted_files["tls.crt"])
    assert len(certificates) == 2


def test_the_compose_files_settings_work(cluster):
    model = json.loads(
        run_command("docker-compose", "config", "--format=json", cwd=cluster.secrets.parent)
    )
    services = model["services"]
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == cluster.password
    assert services["tilecast"]["environment"]["PGPASSWORD"] == cluster.password
    for name, secret in model["secrets"].items():
        assert secret["file"] == str(cluster.secrets / name)
    assert_serves(cluster, services["tilecast"]["environment"], "/run/secrets")
