"""Wrong roles and weak servers, as the FAKE front of S3 plays them."""

import pytest

from pagemill.preflight import storage
from pagemill.preflight.findings import attempt
from pagemill.sources.listing import FileListing
from pagemill.sources.manifest import Manifest
from tests.samples import write


def try_out(out):
    with storage.trial_folder(out) as folder:
        return attempt("OUT", "driver", lambda: storage.begin_trial(folder, tables=True))


def try_source(kind, source):
    return attempt(
        "SOURCE", "", lambda: storage.read_documents(storage.sample_documents(kind(source)))
    )


def test_a_bucket_in_another_region_passes(aws, bucket, s3):
    assert try_out(bucket).passed
    assert not any(map(s3.isfile, s3.find(bucket)))


@pytest.mark.parametrize(
    ("rules", "cause", "remedy"),
    [
        ({"denies": "^PUT"}, "cannot write to s3://", "s3:PutObject"),
        ({"denies": "^(DELETE|POST .*delete)"}, "cannot delete from", "s3:DeleteObject"),
        ({"denies": "list-type"}, "cannot read from", "s3:ListBucket"),
        ({"denies": "^PUT .*_delta_log"}, "cannot commit to a Delta table", "s3:PutObject"),
        ({"honours_conditions": False}, "lets a create-only write replace", "If-None-Match"),
    ],
)
def test_an_out_that_a_run_could_not_use_fails_with_its_remedy(aws, bucket, rules, cause, remedy):
    aws.behave(**rules)
    finding = try_out(bucket)
    assert cause in finding.text
    assert remedy in finding.remedy


def test_a_source_that_can_be_listed_but_not_read_fails(aws, bucket, s3):
    s3.pipe_file(f"{bucket}/a.pdf", b"%PDF-1.7")
    assert try_source(FileListing, bucket).passed
    aws.behave(denies=r"^GET \S+/a\.pdf")
    finding = try_source(FileListing, bucket)
    assert f"cannot read {bucket}/a.pdf" in finding.text
    assert "s3:GetObject" in finding.remedy


def test_documents_are_found_behind_many_other_files(tmp_path):
    write(tmp_path, {f"{number}.log": b"hi" for number in range(450)} | {"z.pdf": b"%PDF-1.7"})
    assert try_source(FileListing, tmp_path).text == "read from 1 of its documents"


@pytest.mark.parametrize(
    ("rows", "cause"), [("uri\ngone.pdf", "no file that it lists exists"), ("uri,id\n,7", "row 2")]
)
def test_a_manifest_that_a_run_would_fail_on_fails(tmp_path, rows, cause):
    write(tmp_path, {"list.csv": rows.encode()})
    assert cause in try_source(Manifest, tmp_path / "list.csv").text


def test_a_node_that_does_not_see_the_drivers_folder_fails(tmp_path):
    finding = attempt("OUT", "", lambda: storage.join_trial(f"{tmp_path}/_check", tables=True))
    assert finding.text == f"it cannot see what the driver wrote in {tmp_path}"
    assert "every node mounts" in finding.remedy


def test_an_out_in_a_jobs_working_folder_fails(tmp_path):
    assert "temporary" in try_out(f"{tmp_path}/runtime_resources/working_dir_files/job/out").text
