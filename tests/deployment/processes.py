"""Starts, monitors and stops the programs under test."""

import os
import signal
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# PostgreSQL refuses root, and nginx would switch to a user who cannot read the test directory.
UNPRIVILEGED_PREFIX = (
    ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
)


def run_command(*command, **options):
    """Returns the stdout of `command`, which must exit with status 0."""
    process = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
    assert process.returncode == 0, f"{command} failed:\n{process.stdout}{process.stderr}"
    return process.stdout


def command_succeeds(*command):
    return subprocess.run(command, capture_output=True, timeout=60).returncode == 0


def wait_until(condition, description, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {description}"
        time.sleep(0.05)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Process:
    """A restartable server process. `with` starts it, and kills it on exit."""

    def __init__(self, command, log, environment=()):
        self.command, self._log = command, log
        # The caller's TILECAST_ and PG variables are not inherited.
        self._environment = {"PATH": os.environ["PATH"], **dict(environment)}
        self._process = None

    @property
    def pid(self):
        return self._process.pid

    def read_log(self):
        """Returns the stdout and stderr since the last start."""
        return self._log.read_text()

    def is_ready(self):
        raise NotImplementedError

    def launch(self):
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=self._environment, cwd=self._log.parent
            )

    def wait_until_ready(self):
        wait_until(lambda: self._process.poll() is not None or self.is_ready(), self._log)
        assert self._process.poll() is None, f"the process exited at startup:\n{self.read_log()}"

    def start(self):
        self.launch()
        self.wait_until_ready()

    def stop(self):
        """Sends SIGTERM, and returns the exit status."""
        self._process.terminate()
        return self._process.wait(60)

    def freeze(self):
        """Sends SIGSTOP. The kernel keeps the process's sockets open."""
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def resume(self):
        self._process.send_signal(signal.SIGCONT)

    def kill(self):
        """Sends SIGKILL to the process and its children, so that none can clean up."""
        if self._process is None or self._process.poll() is not None:
            return
        self.freeze()  # It must not spawn or reap children now.
        for child in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split():
            os.kill(int(child), signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *exception):
        self.kill()
