"""Delta's and Lance's own S3 clients go where s3fs goes."""

from types import SimpleNamespace

import pytest
from aiobotocore.awsrequest import AioAWSResponse
from botocore.credentials import Credentials
from botocore.exceptions import NoCredentialsError
from botocore.session import Session
from s3fs import S3FileSystem

import pagemill
from pagemill.retrieval.sync import sync_index
from pagemill.sources.storage import locate
from pagemill.store.s3 import storage_options
from tests import fake_aws, s3_server
from tests.retrieval.outs import Out

SEOUL = fake_aws.SEOUL
VPC = f"bucket.vpce-0a1b-2c3d.s3.{SEOUL}.vpce.amazonaws.com"


def store_index_and_search(out):
    Out(out).put({"a.pdf": ["The ferry leaves at dawn."]})
    assert sync_index(out).chunks == 1
    return [hit["source_uri"] for hit in pagemill.search(out, "ferry")]


@pytest.mark.parametrize(
    "variables",
    [{}, {"AWS_REGION": SEOUL}, {"AWS_REGION": "eu-west-1", "AWS_DEFAULT_REGION": "eu-west-1"}],
    ids=["no region", "its region", "another region"],
)
def test_tables_and_index_work_in_a_bucket_in_seoul(aws, bucket, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert store_index_and_search(f"{bucket}/저장 #2") == ["file:///a.pdf"]


def test_aws_region_serves_for_a_server_that_does_not_redirect(aws, bucket, monkeypatch):
    aws.behave(tells_region=False)
    monkeypatch.setenv("AWS_REGION", SEOUL)
    assert store_index_and_search(bucket) == ["file:///a.pdf"]


def test_the_endpoint_may_be_given_for_s3_alone(aws, bucket, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{s3_server.free_port()}")
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", aws.url)
    assert store_index_and_search(bucket) == ["file:///a.pdf"]


@pytest.fixture
def options(monkeypatch):
    """Those for a bucket in a region. botocore gets FAKE answers before it opens any socket."""
    monkeypatch.delenv("AWS_ENDPOINT_URL")

    async def listing():
        return b"<ListBucketResult/>"

    def for_bucket_in(region):
        def answer(request, **_):
            found = f"/{region}/s3/" in str(request.headers["Authorization"])
            body = SimpleNamespace(read=listing, raw_headers=[])
            headers = {"x-amz-bucket-region": region}
            return AioAWSResponse(request.url, 200 if found else 301, headers, body)

        S3FileSystem.clear_instance_cache()
        fs, path = locate("s3://docs/out")
        fs.s3.meta.events.register_last("before-send.s3", answer)
        return storage_options(fs, path)

    yield for_bucket_in
    S3FileSystem.clear_instance_cache()


@pytest.mark.parametrize(
    ("variables", "region", "endpoint"),
    [
        ({}, "us-east-1", "https://docs.s3.amazonaws.com"),
        ({}, SEOUL, f"https://docs.s3.{SEOUL}.amazonaws.com"),
        ({"AWS_REGION": "cn-north-1"}, "cn-north-1", "https://docs.s3.cn-north-1.amazonaws.com.cn"),
        (
            {"AWS_REGION": "us-east-2", "AWS_USE_FIPS_ENDPOINT": "true"},
            "us-west-2",
            "https://docs.s3-fips.us-west-2.amazonaws.com",
        ),
        (
            {"AWS_REGION": SEOUL, "AWS_USE_DUALSTACK_ENDPOINT": "true"},
            SEOUL,
            f"https://docs.s3.dualstack.{SEOUL}.amazonaws.com",
        ),
        ({"AWS_ENDPOINT_URL": f"https://{VPC}"}, SEOUL, f"https://{VPC}/docs"),
    ],
)
def test_every_kind_of_aws_endpoint_is_passed_on(options, monkeypatch, variables, region, endpoint):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    found = options(region)
    assert (found["aws_region"], found["aws_endpoint"]) == (region, endpoint)


@pytest.fixture
def credentials_file(monkeypatch, tmp_path):
    """Only the settings are checked: Delta, given no keys, would ask the metadata address."""
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    return tmp_path / "credentials"


def test_delta_is_given_a_profiles_keys(options, credentials_file, monkeypatch):
    credentials_file.write_text("[work]\naws_access_key_id = id\naws_secret_access_key = secret")
    monkeypatch.setenv("AWS_PROFILE", "work")
    found = options(SEOUL)
    assert (found["aws_access_key_id"], found["aws_secret_access_key"]) == ("id", "secret")


def test_delta_renews_a_roles_keys_by_itself(options, monkeypatch):
    role = Credentials("id", "secret", "token", method="iam-role")
    monkeypatch.setattr("botocore.session.Session", lambda: session)
    session = Session()
    session.get_credentials = lambda: role
    found = options(SEOUL)
    assert ("aws_access_key_id" in found, found["aws_force_credential_load"]) == (False, "true")


def test_with_no_credentials_delta_is_never_started(options, credentials_file):
    with pytest.raises(NoCredentialsError):
        options(SEOUL)
