"""Delta has an S3 client of its own. This sends it where s3fs goes, as the same user."""

from fsspec import AbstractFileSystem

# Roles whose credentials Delta can fetch too, and so renew during a long run.
RENEWABLE = ("iam-role", "container-role", "assume-role-with-web-identity")


def delta_options(fs: AbstractFileSystem) -> dict[str, str]:
    client = fs.s3.meta
    region = client.region_name if client.region_name != "aws-global" else None
    options = {"AWS_REGION": region or "us-east-1", "conditional_put": "etag"}
    if ".amazonaws.com" not in client.endpoint_url:
        options["AWS_ENDPOINT_URL"] = client.endpoint_url
        options["AWS_ALLOW_HTTP"] = str(client.endpoint_url.startswith("http:")).lower()
    return options | _credentials()


def _credentials() -> dict[str, str]:
    """Given none, Delta passes over `~/.aws` and asks the cloud metadata address, even with
    AWS_EC2_METADATA_DISABLED set."""
    from botocore.exceptions import NoCredentialsError
    from botocore.session import Session

    found = Session().get_credentials()
    if found is None:
        raise NoCredentialsError
    if found.method in RENEWABLE:
        return {}
    key, secret, token, *_ = found.get_frozen_credentials()
    options = {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret}
    return options | {"AWS_SESSION_TOKEN": token} if token else options
