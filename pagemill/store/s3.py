"""Points the S3 clients of Delta and Lance at the endpoint and credentials that s3fs uses."""

import re
from functools import cache, partial
from typing import Any, NamedTuple
from uuid import uuid4

from fsspec import AbstractFileSystem

from pagemill.sources.storage import with_retries

# Roles whose credentials Delta and Lance can fetch too, and so renew during a long run.
RENEWABLE = ("iam-role", "container-role", "assume-role-with-web-identity")
_SIGNING_REGION = re.compile(r"/\d{8}/([^/]+)/[^/]+/aws4_request")


class BucketAddress(NamedTuple):
    url: str  # of the bucket itself, whether its name is in the host or in the path
    region: str


def storage_options(fs: AbstractFileSystem, path: str) -> dict[str, str]:
    """Returns the options for tables under `path`, which begins with its bucket."""
    credentials = _credentials()
    url, region = _bucket_address(fs, fs.s3, path)
    return credentials | {
        "aws_region": region,
        "aws_endpoint": url,
        "aws_endpoint_url_s3": url,  # or the variable of this name would win
        "aws_virtual_hosted_style_request": "true",  # means: add no bucket name to the endpoint
        "allow_http": str(url.startswith("http:")).lower(),
        "conditional_put": "etag",
    }


@cache  # by client, since filesystems with different endpoints can be equal
def _bucket_address(fs: AbstractFileSystem, client: Any, path: str) -> BucketAddress:
    """Asks the bucket, and notes where botocore's request ended and how it was signed.

    botocore follows a redirect to another region, and knows FIPS, dual-stack and VPC endpoints.
    The clients of Delta and Lance do neither.
    """
    bucket, _, folder = path.partition("/")
    mark, sent = uuid4().hex, []

    def note(request: Any, **_: object) -> None:
        if mark in request.url:  # other threads share the client
            sent.append(request)

    prefix = f"{folder}/{mark}".lstrip("/")
    events, event = client.meta.events, "before-send.s3.ListObjectsV2"
    events.register(event, note)
    try:
        with_retries(fs, partial(fs.call_s3, "list_objects_v2", Bucket=bucket, Prefix=prefix))
    finally:
        events.unregister(event, note)
    signed = _SIGNING_REGION.search(str(sent[-1].headers.get("Authorization")))
    url = sent[-1].url.partition("?")[0].rstrip("/")
    return BucketAddress(url, signed[1] if signed else "us-east-1")


def _credentials() -> dict[str, str]:
    """Resolves credentials with botocore. Given none, Delta skips `~/.aws` and asks the cloud
    metadata address, even with AWS_EC2_METADATA_DISABLED set."""
    from botocore.exceptions import NoCredentialsError
    from botocore.session import Session

    found = Session().get_credentials()
    if found is None:
        raise NoCredentialsError
    if found.method in RENEWABLE:
        return {"aws_force_credential_load": "true"}  # or, given an endpoint, Delta skips AWS's SDK
    key, secret, token, *_ = found.get_frozen_credentials()
    options = {"aws_access_key_id": key, "aws_secret_access_key": secret}
    return options | {"aws_session_token": token} if token else options
