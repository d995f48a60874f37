"""Real engines on the CPU: granite-docling on its own weights, PaddleOCR-VL on random ones."""

import asyncio
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from deltalake import DeltaTable
from PIL import Image, ImageDraw, ImageFont

import pagemill
from pagemill.config import EngineSettings, build_config
from pagemill.inference.registry import load_engine
from pagemill.inference.retry import RetryingEngine
from pagemill.inference.vlm.adapter import Task
from pagemill.inference.vlm.backends.vllm import as_flags
from pagemill.inference.vlm.models import find_adapter
from pagemill.inference.vlm.replies.faults import Fault
from pagemill.runners.ray_serve.client import ModelClient, model_application
from tests.real_vllm import cpu_shim, tiny_models
from tests.s3_server import free_port
from tests.samples import picture, run_pagemill

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
LINE = "The ferry leaves the quay at 6:45 every day."
GRANITE = find_adapter("granite-docling")
FEW_TOKENS = {"max_tokens": 4, "min_pixels": 3136, "max_pixels": 50_000}


@pytest.fixture
def scan(tmp_path):
    image = Image.new("RGB", (1000, 200), "white")
    ImageDraw.Draw(image).text((60, 80), LINE, "black", ImageFont.load_default(32))
    image.save(tmp_path / "line.png")
    return tmp_path / "line.png"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return tiny_models.paddleocr_vl(tmp_path_factory.mktemp("tiny"))


def test_ingest_reads_a_line_with_vllm_in_a_replica(scan, tmp_path):
    engine = {"name": "vllm", "device": "cpu", "arguments": cpu_shim.ARGUMENTS}
    flags = [f"--set=engine.{key}={value}" for key, value in engine.items()]
    done = run_pagemill("ingest", scan, "--out", tmp_path / "out", "--model", GRANITE.name, *flags)
    assert done.returncode == 0, done.stderr
    blocks = (
        DeltaTable(tmp_path / "out" / "blocks").to_pyarrow_table(engine="datafusion").to_pylist()
    )
    assert [(block["text"], block["origin"]) for block in blocks] == [(LINE, GRANITE.name)]


def test_transformers_reads_the_same_line(scan):
    document = pagemill.parse(scan, model=GRANITE.name, engine={"device": "cpu"})
    assert [block.text for block in document.blocks] == [LINE]


@pytest.mark.long
def test_the_url_engine_reads_it_from_vllms_own_server(scan, tmp_path, monkeypatch):
    port = free_port()
    command = [Path(sys.executable).with_name("vllm"), "serve", GRANITE.repo(EngineSettings())]
    # A shorter context than the model's, which the first request's budget does not fit.
    command += as_flags(GRANITE.vllm_args | {"max_model_len": 2048, "api_key": "sesame"})
    command += ["--host", "127.0.0.1", "--port", str(port), *shlex.split(cpu_shim.ARGUMENTS)]
    settings = {"model": GRANITE.name, "endpoint": f"http://127.0.0.1:{port}"}
    log = tmp_path / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    try:
        while "Application startup complete" not in log.read_text():
            with pytest.raises(subprocess.TimeoutExpired):
                print(server.wait(1), log.read_text())
        with pytest.raises(pagemill.PagemillError, match=r"HTTP 401.*set PAGEMILL_API_KEY"):
            pagemill.parse(scan, **settings)
        monkeypatch.setenv("PAGEMILL_API_KEY", "sesame")
        assert [block.text for block in pagemill.parse(scan, **settings).blocks] == [LINE]
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_transformers_runs_paddleocr_vl_greedily_and_sampled(tiny):
    settings = {"device": "cpu", "weights": tiny}
    engine = load_engine(build_config({"model": "paddleocr-vl", "engine": settings}))
    adapter, image = find_adapter("paddleocr-vl"), Image.new("RGB", (300, 100))

    def reply(*faults):
        request = adapter.request([image], Task.TEXT, EngineSettings(**FEW_TOKENS), faults)
        return asyncio.run(engine.generate(request))

    assert (reply().tokens, reply().finish) == (4, "length")
    assert reply(Fault.LOOP).text == reply(Fault.LOOP).text


@pytest.mark.long
def test_paddleocr_vl_takes_every_task_in_a_replica_and_outlives_its_engine(cluster, tiny):
    arguments = f"{cpu_shim.ARGUMENTS} --load-format dummy"
    engine = {"name": "vllm", "weights": tiny, "arguments": arguments} | FEW_TOKENS
    config = build_config({"model": "paddleocr-vl", "engine": engine, "serving.max_replicas": 1})

    async def ask(name):
        client = RetryingEngine(ModelClient(name, config), attempts=3)
        before = await asyncio.gather(*(client.infer(task, [picture()]) for task in Task))
        children = psutil.Process().children(recursive=True)
        (core,) = [child for child in children if "EngineCore" in " ".join(child.cmdline())]
        core.kill()
        return [answer for (answer,) in before], *await client.infer(Task.TEXT, [picture()])

    with model_application(config, "tiny") as name:
        before, after = asyncio.run(ask(name))
    # Random weights never end a reply: each is cut at 4 tokens, then 8, then 16.
    for answer in (*before, after):
        assert (answer.reason, answer.tokens, answer.blocks) == ("truncated", 28, ()), answer.error
    assert after.calls[0].replica != before[0].calls[0].replica


@pytest.mark.long
def test_unlimited_ocr_starts_and_generates_under_its_guard(tmp_path):
    weights = tiny_models.unlimited_ocr(tmp_path, experts=False)  # their kernels need a GPU
    arguments = f"{cpu_shim.ARGUMENTS} --load-format dummy"
    settings = {"name": "vllm", "weights": weights, "arguments": arguments}
    settings |= {"trust_remote_code": True, "device": "cpu", "max_tokens": 4}
    engine = load_engine(build_config({"model": "unlimited-ocr", "engine": settings}))
    request = find_adapter("unlimited-ocr").request(
        [Image.new("RGB", (300, 100))], Task.PAGE, EngineSettings(max_tokens=4)
    )
    reply = asyncio.run(engine.generate(request))
    assert (reply.tokens, reply.finish) == (4, "length")


@pytest.mark.long
def test_a_failed_start_gives_the_engine_cores_own_exception(scan, tiny, tmp_path):
    weights = shutil.copytree(tiny, tmp_path / "weights")
    file = weights / "model.safetensors"
    os.truncate(file, file.stat().st_size // 2)
    engine = {"name": "vllm", "device": "cpu", "weights": weights, "arguments": cpu_shim.ARGUMENTS}
    flags = [f"--set=engine.{key}={value}" for key, value in engine.items()]
    done = run_pagemill("parse", scan, "--model", "paddleocr-vl", *flags)
    assert done.returncode != 0
    assert re.search(
        r"vLLM's engine failed to start: SafetensorError: .*incomplete", done.stderr
    ), done.stderr
