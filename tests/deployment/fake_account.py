"""A FAKE AWS account on loopback (moto), with the stack of jobs/iam.yaml in it.

moto enforces no resources or conditions, so `Role.may` does, for the few kinds that the stack uses.
"""

from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase

import boto3
import httpx

from tests.deployment.shipped import documented
from tests.samples import ROOT

ACCOUNT, REGION = "123456789012", "ap-northeast-2"


@contextmanager
def fake_account(**parameters):
    """Its URL. The stack is made as the manual makes it, but for these parameters."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        httpx.post(f"{url}/moto-api/reset", trust_env=False).raise_for_status()
        words = documented("aws cloudformation deploy")
        given = dict(word.split("=") for word in words if "=" in word) | parameters
        client(url, "cloudformation").create_stack(
            StackName=words[words.index("--stack-name") + 1],
            TemplateBody=(ROOT / words[words.index("--template-file") + 1]).read_text(),
            Capabilities=[words[words.index("--capabilities") + 1]],
            Parameters=[{"ParameterKey": k, "ParameterValue": v} for k, v in given.items()],
        )
        yield url
    finally:
        server.stop()


def client(url, service):
    return boto3.Session("fake", "fake", region_name=REGION).client(service, endpoint_url=url)


@dataclass
class Role:
    arn: str
    statements: list

    def may(self, action, resource, context=None):
        return any(
            action in listed(statement["Action"])
            and any(fnmatchcase(resource, pattern) for pattern in listed(statement["Resource"]))
            and all(
                operator == "StringEquals" and pairs.items() <= (context or {}).items()
                for operator, pairs in statement.get("Condition", {}).items()
            )
            for statement in self.statements
        )


def listed(value):
    return value if isinstance(value, list) else [value]


def role_of(url, profile):
    iam = client(url, "iam")
    [role] = iam.get_instance_profile(InstanceProfileName=profile)["InstanceProfile"]["Roles"]
    statements = []
    for policy in iam.list_attached_role_policies(RoleName=role["RoleName"])["AttachedPolicies"]:
        version = iam.get_policy_version(PolicyArn=policy["PolicyArn"], VersionId="v1")
        statements += version["PolicyVersion"]["Document"]["Statement"]
    assert {statement["Effect"] for statement in statements} == {"Allow"}
    return Role(role["Arn"], statements)
