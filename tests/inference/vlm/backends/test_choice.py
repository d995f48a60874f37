"""What stops a run before it starts, and where weights come from."""

from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from pagemill import PagemillError, UsageError
from pagemill.config import build_config
from pagemill.inference.registry import checked_model, load_engine, with_revision
from pagemill.inference.vlm import backend_choice as choice
from pagemill.inference.vlm.backends import vllm_slots
from pagemill.inference.vlm.backends.weights import weights_folder
from pagemill.inference.vlm.models import find_adapter

URL = "http://127.0.0.1:8000/v1"
COMMIT = "c0ffee00" * 5


@pytest.fixture
def installed(monkeypatch):
    modules = set()
    monkeypatch.setattr(choice, "find_spec", modules.__contains__)
    monkeypatch.setattr(choice, "GPU_DEVICES", ())
    return modules


def checked(model, here=False, **settings):
    return checked_model(build_config({"model": model}, settings), here=here)


@pytest.mark.parametrize(
    ("model", "settings", "advice"),
    [
        ("paddleocr-vl", {}, r"needs vllm.*\[vllm\].*--endpoint"),
        ("paddleocr-vl", {"engine.device": "cpu"}, r"\[transformers\]"),
        ("hpd-parsing", {}, "only on its makers' server.*--endpoint"),
        ("chandra", {"endpoint": URL}, r"\[chandra\].*licence"),
        ("unlimited-ocr", {"engine.name": "transformers"}, "use vllm or --endpoint"),
        ("paddleocr-vl", {"engine.version": "2"}, "choose from 1.6, 1.5, 1.0"),
        ("paddleocr-vl", {"endpoint": "host:8000"}, "must be a URL"),
        ("paddleocr-vl", {"endpoint": "http://host:port"}, "must be a URL"),
        ("rapidocr", {"endpoint": URL}, "takes no --endpoint; add --model"),
    ],
)
def test_a_model_that_cannot_run_says_what_to_do(installed, model, settings, advice):
    with pytest.raises(UsageError, match=advice):
        checked(model, **settings)


def test_remote_code_runs_only_by_consent(installed):
    installed.add("vllm")
    with pytest.raises(UsageError, match=r"engine\.trust_remote_code=true"):
        checked("unlimited-ocr")
    with pytest.raises(PagemillError, match=r"engine\.trust_remote_code=true"):
        load_engine(build_config({"model": "unlimited-ocr"}))
    assert checked("unlimited-ocr", **{"engine.trust_remote_code": True}).gpu


def test_a_machine_with_no_gpu_is_told_its_choices(installed):
    installed.update({"transformers", "torch", "torchvision"})
    with pytest.raises(UsageError, match=r"needs a GPU.*--endpoint.*engine\.device=cpu"):
        checked("granite-docling", here=True)
    assert not checked("granite-docling", here=True, **{"engine.device": "cpu"}).gpu
    assert not checked("granite-docling", here=True, endpoint=URL).gpu


def test_a_job_that_uses_a_deployment_needs_no_extra(installed):
    assert checked("chandra", **{"serving.application": "chandra"}).gpu


def test_only_what_changes_the_text_makes_documents_stale():
    def fingerprint(**engine):
        return build_config({"model": "paddleocr-vl", "engine": engine}).reading_fingerprint

    assert fingerprint(concurrency=4, device="cpu", timeout_seconds=9) == fingerprint()
    assert len({fingerprint(), fingerprint(version="1.5"), fingerprint(revision=COMMIT)}) == 3


@pytest.fixture
def offline_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return tmp_path


def test_a_node_with_no_internet_reads_its_cache_at_the_recorded_commit(offline_cache):
    repo = offline_cache / "models--ibm-granite--granite-docling-258M"
    snapshot = repo / "snapshots" / COMMIT
    snapshot.mkdir(parents=True)
    (snapshot / "config.json").write_text("{}")
    (repo / "refs").mkdir()
    (repo / "refs" / "main").write_text(COMMIT)
    config = with_revision(build_config({"model": "granite-docling"}))
    assert config.stored_settings["engine"] == {"revision": COMMIT}
    assert weights_folder(find_adapter("granite-docling"), config.engine) == str(snapshot)


def test_weights_that_cannot_be_had_name_the_way_out(offline_cache):
    with pytest.raises(PagemillError, match=r"cannot get PaddlePaddle/.*`engine\.weights`"):
        with_revision(build_config({"model": "paddleocr-vl"}))
    folder = build_config({"engine.weights": offline_cache}).engine
    with pytest.raises(PagemillError, match=r"holds no config\.json"):
        weights_folder(find_adapter("paddleocr-vl"), folder)


H100, A100, L4 = ("NVIDIA H100 80GB HBM3", 79), ("NVIDIA A100-SXM4-80GB", 80), ("NVIDIA L4", 22)


@pytest.mark.parametrize(
    ("gpus", "machine", "container", "pages", "regions"),
    [
        ([H100], 256, None, 1024, 1024),
        ([H100] * 8, 2048, None, 1024, 1024),
        ([H100] * 4, 288, None, 512, 1024),
        ([H100], 2048, 24, 128, 1024),
        ([A100], 256, None, 256, 256),
        ([L4], 32, None, 192, 256),
        ([L4], 16, None, 128, 256),
        ([], 2048, None, 128, 256),
    ],
)
def test_vllm_gets_all_that_it_batches_if_the_nodes_memory_holds_it(
    installed, monkeypatch, tmp_path, gpus, machine, container, pages, regions
):
    """FAKE nodes, with sizes in GiB."""
    installed.update({"vllm", "chandra"})
    limit = tmp_path / "memory.max"
    limit.write_text(f"{container << 30 if container else 'max'}\n")
    fake = SimpleNamespace(sysconf={"SC_PAGE_SIZE": 2**30, "SC_PHYS_PAGES": machine}.get)
    monkeypatch.setattr(vllm_slots, "os", fake)
    monkeypatch.setattr(vllm_slots, "MEMORY_LIMITS", (tmp_path / "absent", limit))
    monkeypatch.setattr(vllm_slots, "gpus_here", lambda: [(name, n << 30) for name, n in gpus])
    models = ("granite-docling", "paddleocr-vl", "chandra")
    assert [checked(model).slots for model in models] == [pages, regions, 128]
    assert checked("granite-docling", **{"engine.concurrency": 2000}).slots == 2000
    assert checked("granite-docling", endpoint=URL).slots == 64
