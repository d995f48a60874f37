"""Runs Ray's own `ray up`, and then its autoscaler's launcher, on FAKE machines.

A program, since Ray keeps one token for a whole process. It takes a folder that holds cluster.yaml,
and leaves there each machine's home and `record.json`: what each was told, and the calls to AWS.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import yaml
from botocore.client import BaseClient
from ray.autoscaler._private import commands
from ray.autoscaler._private.aws import node_provider
from ray.autoscaler._private.providers import _get_node_provider
from ray.autoscaler.v2.instance_manager.config import FileConfigReader
from ray.autoscaler.v2.instance_manager.node_provider import NodeProviderAdapter
from ray.autoscaler.v2.instance_manager.ray_installer import RayInstaller
from ray.core.generated.instance_manager_pb2 import Instance


class FakeMachine:
    """Stands where Ray expects `subprocess`, and answers ssh as the Deep Learning AMI would."""

    DEVNULL = subprocess.DEVNULL

    def __init__(self, home, has_gpu=False):
        self._home, self._has_gpu = home, has_gpu
        self.told = {"host": [], "container": []}

    def check_call(self, words, **_):
        self.check_output(words)

    def check_output(self, words):
        if words[0] == "rsync":  # to a place that Ray then mounts or copies into the container
            target = self._home / words[-1].split("~/")[1]
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(words[-2], target)
            return b""
        command = unwrapped(words[-1])
        if re.match(r"docker exec .* /bin/bash -c ", command):
            self.told["container"].append(unwrapped(shlex.split(command)[-1]))
            return b""
        self.told["host"].append(command)
        if command == "nvidia-smi" and not self._has_gpu:
            raise subprocess.CalledProcessError(9, words)
        answers = {
            "command -v docker": "/usr/bin/docker",
            ".Config.Env": "[]",
            ".Runtimes": "map[nvidia:{nvidia-container-runtime []} runc:{runc []}]",
            "/proc/meminfo": "MemAvailable: 30000000 kB",
            "printenv HOME": str(self._home),
        }
        return next((text for sign, text in answers.items() if sign in command), "").encode()


def unwrapped(login_shell):
    return re.fullmatch(r"source .*? && \((.*)\)", shlex.split(login_shell)[-1], re.S)[1].strip()


def ray_up(folder, head):
    config = yaml.safe_load((folder / "cluster.yaml").read_text())
    config = commands._bootstrap_config(config, no_config_cache=True)
    commands.get_or_create_head_node(config, "cluster.yaml", False, False, True, None, _runner=head)


def scale_up_and_down(workers):
    reader = FileConfigReader(str(Path.home() / "ray_bootstrap_config.yaml"))
    config = reader.get_cached_autoscaling_config()
    provider = _get_node_provider(
        config.get_provider_config(), config.get_config("cluster_name"), use_cache=False
    )
    cloud, launched = NodeProviderAdapter(provider, reader), []
    for name, machine in workers.items():
        cloud._launch_nodes_by_type(name, 1, "up")
        assert not (errors := cloud.poll_errors()), errors
        [key] = [key for key, node in cloud.get_non_terminated().items() if node.node_type == name]
        instance = Instance(cloud_instance_id=key, instance_type=name)
        RayInstaller(provider, config, machine).install_ray(instance, "127.0.0.1")
        launched.append(key)
    cloud._do_terminate(launched, "down")
    assert [node.node_type for node in cloud.get_non_terminated().values()] == ["head"]


def main(folder):
    machines = {name: FakeMachine(folder / name, name == "gpu") for name in ("head", "cpu", "gpu")}
    calls, call = {"laptop": [], "head": []}, BaseClient._make_api_call

    def recorded(client, name, arguments):
        action = f"{client.meta.service_model.service_name}:{name}"
        calls[Path.home().name].append([action, json.loads(json.dumps(arguments))])
        return call(client, name, arguments)

    node_provider.TAG_BATCH_DELAY = 0
    with patch.object(BaseClient, "_make_api_call", recorded):
        os.environ["HOME"] = str(folder / "laptop")
        ray_up(folder, machines["head"])
        os.environ["HOME"] = str(folder / "head")
        scale_up_and_down({name: machines[name] for name in ("cpu", "gpu")})
    told = {name: machine.told for name, machine in machines.items()}
    (folder / "record.json").write_text(json.dumps({"told": told, "calls": calls}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
