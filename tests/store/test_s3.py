"""Only the settings are checked: Delta, given no credentials, would ask the metadata address."""

import fsspec
import pytest
from botocore.exceptions import NoCredentialsError

from pagemill.store.s3 import delta_options
from tests import s3_server


@pytest.fixture
def credentials_file(monkeypatch, tmp_path):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    return tmp_path / "credentials"


def options():
    return delta_options(fsspec.filesystem("s3", skip_instance_cache=True))


def test_delta_is_given_the_endpoint_and_a_profiles_keys(credentials_file, monkeypatch):
    credentials_file.write_text("[work]\naws_access_key_id = id\naws_secret_access_key = secret")
    monkeypatch.setenv("AWS_PROFILE", "work")
    found = options()
    assert (found["AWS_ACCESS_KEY_ID"], found["AWS_SECRET_ACCESS_KEY"]) == ("id", "secret")
    assert found["AWS_ENDPOINT_URL"] == s3_server.ENVIRONMENT["AWS_ENDPOINT_URL"]


def test_with_no_credentials_delta_is_never_started(credentials_file):
    with pytest.raises(NoCredentialsError):
        options()
