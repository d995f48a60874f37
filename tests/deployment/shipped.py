"""The files that describe clusters, as a user fills them in."""

import re
import shlex

import yaml

from tests.samples import ROOT

REGISTRY = "123456789012.dkr.ecr.ap-northeast-2.amazonaws.com"


def filled_in(name, registry=REGISTRY):
    return list(yaml.safe_load_all((ROOT / name).read_text().replace("YOUR_REGISTRY", registry)))


def instructions(kind):
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    return [shlex.split(line) for line in re.findall(f"^{kind} (.*)", text, re.M)]


def image_environment():
    return dict(pair.split("=", 1) for line in instructions("ENV") for pair in line)


def documented(start):
    """The words of the one command in the manual that starts so."""
    text = (ROOT / "docs/clusters.md").read_text("utf-8").replace("\\\n", "")
    [line] = re.findall(f"^{re.escape(start)}.*", text, re.M)
    return shlex.split(line, comments=True)
