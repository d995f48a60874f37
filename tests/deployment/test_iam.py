"""The rights that jobs/iam.yaml gives on a bucket. test_ray_up.py has those on EC2."""

import os
import subprocess
import sys
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from benchmarks.faulty_proxy import faulty_proxy
from benchmarks.generated import make_pdf
from tests import s3_server
from tests.deployment.fake_account import fake_account, role_of
from tests.samples import ROOT


@pytest.mark.slow
def test_the_stack_meets_cloudformations_schemas():
    from cfnlint.api import lint

    assert lint((ROOT / "jobs/iam.yaml").read_text()) == []


@pytest.mark.slow
def test_a_node_may_read_source_and_change_only_out():
    with fake_account(Source="in/docs", Out="results/out") as url:
        roles = [role_of(url, name) for name in ("pagemill-head", "pagemill-worker")]
    keys = ("in/docs/a", "in/docs-2/a", "results/out/a", "results/a", "other/docs/a")
    for role in roles:
        actions = ("GetObject", "PutObject", "DeleteObject", "AbortMultipartUpload")
        read, *changed = (
            [key for key in keys if role.may(f"s3:{action}", f"arn:aws:s3:::{key}")]
            for action in actions
        )
        assert (read, changed) == (["in/docs/a", "results/out/a"], [["results/out/a"]] * 3)
        buckets = [
            b for b in ("in", "results", "other") if role.may("s3:ListBucket", f"arn:aws:s3:::{b}")
        ]
        assert buckets == ["in", "results"]


def need(method, target, out):
    """The action and resource by which S3 judges a request."""
    url = urlsplit(target)
    name, query = unquote(url.path).lstrip("/"), parse_qs(url.query, keep_blank_values=True)
    if "delete" in query:  # of many keys, which are in its body
        return "s3:DeleteObject", f"arn:aws:s3:::{out}/*"
    if "/" not in name.rstrip("/"):
        listing = method == "HEAD" or "list-type" in query
        return (
            "s3:ListBucket" if listing else f"{method} {target}",
            f"arn:aws:s3:::{name.rstrip('/')}",
        )
    actions = {"GET": "GetObject", "HEAD": "GetObject", "PUT": "PutObject", "POST": "PutObject"}
    removal = "AbortMultipartUpload" if "uploadId" in query else "DeleteObject"
    return f"s3:{actions.get(method, removal)}", f"arn:aws:s3:::{name}"


@pytest.mark.long
@pytest.mark.timeout(600)
def test_a_node_may_make_every_request_of_a_check_and_a_run(s3, bucket):
    source, out = (f"{bucket.removeprefix('s3://')}/{name}" for name in ("docs", "out"))
    for number, pages in enumerate([1, 40]):
        s3.pipe_file(f"{source}/{number}.pdf", make_pdf(number, pages, 10, 10))
    places = [f"s3://{source}", "--out", f"s3://{out}"]
    model = "--model=benchmarks.fake_engine:NUMBERS_ON_CPU"
    with faulty_proxy(s3_server.PORT) as proxy:
        variables = os.environ | {"AWS_ENDPOINT_URL": proxy.url}
        for arguments in (
            ["check", *places],
            ["ingest", *places, model, "--set=pipeline.runner=ray"],
        ):
            command = [sys.executable, "-m", "pagemill", *arguments]
            done = subprocess.run(command, env=variables, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
    with fake_account(Source=source, Out=out) as url:
        role = role_of(url, "pagemill-worker")
    needed = {need(method, target, out) for method, target in proxy.passed}
    assert ("s3:GetObject", f"arn:aws:s3:::{source}/1.pdf") in needed
    assert [each for each in needed if not role.may(*each)] == []
