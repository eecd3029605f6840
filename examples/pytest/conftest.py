"""A kubetwin cluster for each test. The `kubetwin` command must be on PATH."""

import subprocess
import uuid
from dataclasses import dataclass

import pytest
from kubernetes import client, config


def kubetwin(*args):
    subprocess.run(["kubetwin", *args], check=True, stdout=subprocess.DEVNULL)


@dataclass
class Cluster:
    kubeconfig: str
    api: client.ApiClient

    def advance(self, duration):
        """Moves the virtual clock, and returns once all that fell due has happened."""
        kubetwin("clock", "advance", duration, "--kubeconfig", self.kubeconfig)

    def inject(self, **fault):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in fault.items()]
        kubetwin("fault", "add", *flags, "--kubeconfig", self.kubeconfig)


@pytest.fixture
def cluster(tmp_path):
    name = f"pytest-{uuid.uuid4().hex[:8]}"
    kubeconfig = str(tmp_path / "kubeconfig")
    kubetwin("up", "--detach", "--clock", "virtual", "--name", name, "--kubeconfig", kubeconfig)
    try:
        with config.new_client_from_config(kubeconfig) as api:
            yield Cluster(kubeconfig, api)
    finally:
        kubetwin("down", name)
