"""cluster.yaml through Ray's own launcher and autoscaler. AWS and the machines are fakes."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from ray._private.ray_constants import DEFAULT_OBJECT_STORE_MEMORY_PROPORTION

from tests.deployment.fake_account import ACCOUNT, REGION, fake_account, role_of
from tests.deployment.nodes import container_environment, head, ray_command, worker_gets_in
from tests.deployment.shipped import REGISTRY, filled_in, image_environment
from tests.s3_server import free_ports
from tests.samples import ROOT

NODES = ("head", "cpu", "gpu")
EC2 = f"arn:aws:ec2:{REGION}:{ACCOUNT}"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    """What a first `ray up` did, and then the head, to bring and end a worker of each kind."""
    folder = tmp_path_factory.mktemp("up")
    (folder / "laptop").mkdir()
    (folder / "cluster.yaml").write_text(yaml.safe_dump(*filled_in("cluster.yaml")))
    with fake_account() as url:
        aws = {"AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true"}
        aws |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "fake")
        # With no ssh to be found, nothing can reach the addresses that moto makes up.
        own = {"PATH": str(folder), "TMPDIR": str(folder), "HOME": str(folder / "laptop")}
        done = subprocess.run(
            [sys.executable, "-m", "tests.deployment.fake_machines", folder],
            env=aws | own | {"PYTHONPATH": str(ROOT), "USER": "ubuntu"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        record = json.loads((folder / "record.json").read_text())
        calls = record["calls"]["laptop"] + record["calls"]["head"]
        launches = [arguments for action, arguments in calls if action == "ec2:RunInstances"]
        launches = dict(zip(NODES, launches, strict=True))
        roles = {n: role_of(url, launches[n]["IamInstanceProfile"]["Name"]) for n in NODES}
        yield SimpleNamespace(folder=folder, aws=aws, launches=launches, roles=roles, **record)


def docker_run(up, name):
    [line] = [command for command in up.told[name]["host"] if command.startswith("docker run")]
    return " ".join(shlex.split(line))


def test_only_workers_are_spot_instances_and_there_are_none_at_first(up):
    assert [n for n in NODES if "InstanceMarketOptions" in up.launches[n]] == ["cpu", "gpu"]
    config = json.loads((up.folder / "head/ray_bootstrap_config.yaml").read_text())
    assert {kind["min_workers"] for kind in config["available_node_types"].values()} == {0}


def test_every_machine_boots_the_current_deep_learning_ami(up):
    """Ray's own choice is an Ubuntu 18.04 with a driver for CUDA 11."""
    family = "/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04"
    for launch in up.launches.values():
        assert launch["ImageId"] == f"resolve:ssm:{family}/latest/ami-id"
        assert [disk["DeviceName"] for disk in launch["BlockDeviceMappings"]] == ["/dev/sda1"]


def test_only_the_gpu_nodes_container_is_given_gpus(up):
    for flag in ("--runtime=nvidia", "--gpus all", "--env NVIDIA_VISIBLE_DEVICES=all"):
        assert [name for name in NODES if flag in docker_run(up, name)] == ["gpu"]
    assert image_environment()["NVIDIA_DRIVER_CAPABILITIES"] == "compute,utility"


def test_each_node_is_told_its_resources(up):
    told = [up.told[name]["container"][-1] for name in NODES]
    found = [json.loads(re.search("RAY_OVERRIDE_RESOURCES='(.*?)'", each)[1]) for each in told]
    assert [(each["CPU"], each.get("GPU")) for each in found] == [(0, None), (16, None), (0, 1)]


@pytest.mark.parametrize("name", NODES)
def test_a_container_has_room_for_the_object_store_and_reaches_its_role(up, name):
    line = docker_run(up, name)
    shared = float(re.search(r"--shm-size=([\d.]+)b", line)[1])
    assert shared > 30_000_000 * 1024 * DEFAULT_OBJECT_STORE_MEMORY_PROPORTION
    hops = 1 if "--net=host" in line else 2
    assert up.launches[name]["MetadataOptions"] == {
        "HttpTokens": "required",
        "HttpPutResponseHopLimit": hops,
    }


@pytest.mark.parametrize("name", NODES)
def test_every_container_has_the_laptops_token(up, name):
    token = (up.folder / "laptop/.ray/auth_token").read_text()
    assert len(token) >= 32 and (up.folder / name / ".ray/auth_token").read_text() == token
    assert "/.ray/auth_token:/root/.ray/auth_token " in docker_run(up, name)
    assert "export RAY_AUTH_MODE=token;" in up.told[name]["container"][-1]


@pytest.mark.parametrize("name", NODES)
def test_a_container_installs_nothing_and_stops_ray_before_it_starts_it(up, name):
    told = [command.split("; ")[-1] for command in up.told[name]["container"]]
    programs = [command.split()[:2] for command in told if not re.match("cat |mkdir ", command)]
    assert programs == [["ray", "stop"], ["ray", "start"]]


def log_in(commands, folder):
    """What FAKE `aws` and `docker` programs are asked."""
    programs = {"aws": 'echo "password for $*"', "docker": 'echo "$* with $(cat)"'}
    for name, text in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    path = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(["bash", "-ec", "\n".join(commands)], env=path, text=True)


@pytest.mark.parametrize("name", NODES)
def test_a_machine_logs_in_to_ecr_before_it_pulls(up, name, tmp_path):
    told = up.told[name]["host"]
    before = told[: told.index(f"docker pull {REGISTRY}/pagemill:latest")]
    assert log_in([command for command in before if "login" in command], tmp_path) == (
        f"login --username AWS --password-stdin {REGISTRY} "
        f"with password for ecr get-login-password --region {REGION}\n"
    )
    repository = f"arn:aws:ecr:{REGION}:{ACCOUNT}:repository/pagemill"
    assert up.roles[name].may("ecr:GetAuthorizationToken", "*")
    assert up.roles[name].may("ecr:BatchGetImage", repository)
    assert up.roles[name].may("ecr:GetDownloadUrlForLayer", repository)


def test_another_registry_is_not_sent_an_aws_password(tmp_path):
    [config] = filled_in("cluster.yaml", "registry.example/team")
    assert log_in(config["initialization_commands"], tmp_path) == ""


def needs(up, action, arguments):
    """The actions, resources and condition keys by which AWS judges a call to EC2."""
    if action == "ec2:RunInstances":
        [tagged] = arguments["TagSpecifications"]
        tags = {f"aws:RequestTag/{tag['Key']}": tag["Value"] for tag in tagged["Tags"]}
        yield action, f"{EC2}:instance/*", tags
        yield "ec2:CreateTags", f"{EC2}:instance/*", tags | {"ec2:CreateAction": "RunInstances"}
        yield action, f"arn:aws:ec2:{REGION}::image/ami-1", {}
        yield action, f"{EC2}:key-pair/{arguments['KeyName']}", {}
        yield action, f"{EC2}:subnet/{arguments['SubnetId']}", {}
        yield action, f"{EC2}:security-group/{arguments['SecurityGroupIds'][0]}", {}
        yield from ((action, f"{EC2}:{kind}/*", {}) for kind in ("network-interface", "volume"))
        role = role_of(up.aws["AWS_ENDPOINT_URL"], arguments["IamInstanceProfile"]["Name"])
        yield "iam:PassRole", role.arn, {"iam:PassedToService": "ec2.amazonaws.com"}
        parameter = arguments["ImageId"].removeprefix("resolve:ssm:")
        yield "ssm:GetParameters", f"arn:aws:ssm:{REGION}::parameter{parameter}", {}
        if "InstanceMarketOptions" in arguments:
            spot = "spot.amazonaws.com"
            linked = f"arn:aws:iam::{ACCOUNT}:role/aws-service-role/{spot}/AWSServiceRoleForEC2Spot"
            yield "iam:CreateServiceLinkedRole", linked, {"iam:AWSServiceName": spot}
    elif action in ("ec2:CreateTags", "ec2:TerminateInstances"):
        [tagged] = up.launches["cpu"]["TagSpecifications"]
        tags = {f"aws:ResourceTag/{tag['Key']}": tag["Value"] for tag in tagged["Tags"]}
        for key in arguments.get("Resources") or arguments["InstanceIds"]:
            yield action, f"{EC2}:instance/{key}", tags
    else:
        yield action, "*", {}


def test_the_head_may_make_every_call_that_its_autoscaler_makes_and_a_worker_none(up):
    needed = [need for call in up.calls["head"] for need in needs(up, *call)]
    assert {"ec2:RunInstances", "ec2:TerminateInstances"} <= {action for action, *_ in needed}
    assert [need for need in needed if not up.roles["head"].may(*need)] == []
    assert [need for need in needed for n in ("cpu", "gpu") if up.roles[n].may(*need)] == []


def test_the_head_may_not_touch_other_instances_or_hand_on_its_own_role(up):
    role = up.roles["head"]
    others = {f"aws:{kind}Tag/ray-cluster-name": "other" for kind in ("Request", "Resource")}
    for action in ("ec2:RunInstances", "ec2:CreateTags", "ec2:TerminateInstances"):
        assert not role.may(action, f"{EC2}:instance/i-1", others)
    assert not role.may("iam:PassRole", role.arn, {"iam:PassedToService": "ec2.amazonaws.com"})


@pytest.mark.timeout(600)
def test_the_start_commands_make_a_head_that_takes_jobs_from_the_laptop_alone(up):
    """With the head's real autoscaler. Only ports are changed, and `ray stop` is left out."""
    port, dashboard = free_ports(2)
    with container_environment() as shared, ExitStack() as stack:
        homes = {name: shared | {"HOME": str(up.folder / name)} for name in ("laptop", *NODES)}
        told = {n: up.told[n]["container"][-1].replace("6379", str(port)) for n in NODES}
        ports = f" --dashboard-port={dashboard} --ray-client-server-port={free_ports(1)[0]}"
        stack.enter_context(head(told["head"] + ports, homes["head"] | up.aws))
        assert worker_gets_in(told["gpu"], homes["gpu"])

        program = "import ray; ray.init(); print('CPUs:', ray.cluster_resources().get('CPU'))"
        submit = f"job submit --address http://127.0.0.1:{dashboard} -- python -c {program!r}"
        done = ray_command(submit, homes["laptop"])
        assert done.returncode == 0 and "\nCPUs: None\n" in done.stdout, done.stdout
        stranger = ray_command(submit, homes["laptop"] | {"RAY_AUTH_TOKEN": "0" * 64})
        assert stranger.returncode and "token is invalid" in stranger.stdout, stranger.stdout

        monitor = Path(shared["RAY_TMPDIR"], "ray/session_latest/logs/monitor.log")
        while not re.search("->RAY_RUNNING .*type=head|Traceback", log := monitor.read_text()):
            time.sleep(0.5)
        assert "Traceback" not in log, log
