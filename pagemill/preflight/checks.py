"""Runs the checks in order: the driver's first, since they cost nothing, then each node's."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from threading import Lock
from uuid import uuid4

import ray

from pagemill.config import Config, Settings, StrPath, build_config
from pagemill.errors import PagemillError
from pagemill.inference.embedding.record import EmbeddingRecord
from pagemill.inference.registry import checked_model, configured_model
from pagemill.preflight import storage
from pagemill.preflight.findings import (
    DOWNLOAD_SECONDS,
    DRIVER,
    QUICK_SECONDS,
    Finding,
    attempt,
    failure,
    in_background,
)
from pagemill.preflight.gpu import check_gpu
from pagemill.preflight.models import check_embedding, check_layout, check_reading
from pagemill.preflight.nodes import (
    FREE_SECONDS,
    Node,
    NodeRequest,
    compare_versions,
    kinds_of_node,
    version_probe,
)
from pagemill.preflight.storage import check_index
from pagemill.retrieval.databases.registry import check_target
from pagemill.runners.ray_cluster.connection import connected, will_start_cluster
from pagemill.runners.ray_cluster.environment import private_environment, quiet_ray
from pagemill.runners.ray_cluster.resources import can_grow, require_gpu
from pagemill.runners.ray_data.pools import with_max_replicas
from pagemill.runners.ray_serve.client import model_application
from pagemill.sources.listing import FileListing
from pagemill.sources.manifest import Manifest
from pagemill.sources.source import Source
from pagemill.stages.cascade import first_pass_config
from pagemill.store.indexes import EMBEDDED
from pagemill.store.tables import OWN_NAMES, Store
from pagemill.store.vectors import embedding_model_for

WORKER_SECONDS = 60.0  # for a node to start a process and import pagemill


def run_checks(
    source: StrPath, out: StrPath, settings: Settings, on_finding: Callable[[Finding], None]
) -> bool:
    """Returns whether all passed. Settings that cannot work anywhere raise UsageError instead."""
    asked = build_config(settings)
    configured_model(asked)
    if asked.index:
        check_target(asked.index)
    with ExitStack() as stack:
        checks = _Checks(asked, stack, on_finding)
        if checks.is_single_node:
            stack.enter_context(private_environment())
        checks.on_driver(source, out, settings)
        checks.on_cluster()
    return not checks.failed


class _Checks:
    """What fails on the driver is not tried again on the nodes."""

    def __init__(
        self, config: Config, stack: ExitStack, on_finding: Callable[[Finding], None]
    ) -> None:
        self.is_single_node = (
            will_start_cluster()
        )  # then the only node is this machine, as it is now
        self.failed = False
        self._config, self._stack, self._on_finding = config, stack, on_finding
        self._store: Store | None = None
        self._samples: list[Source] = []
        self._trials: dict[str, str] = {}  # a folder in OUT, and one in `pipeline.scratch`
        self._embedding: EmbeddingRecord | None = None
        self._has_model = False
        self._printing, self._deploying = Lock(), Lock()

    def on_driver(self, source: StrPath, out: StrPath, settings: Settings) -> None:
        self._try("OUT", DRIVER, partial(self._begin_out, out, settings))
        config = self._config  # now with what OUT remembers
        if config.pipeline.scratch:
            self._try("scratch", DRIVER, partial(self._begin, "scratch", config.pipeline.scratch))
        self._try("SOURCE", DRIVER, partial(self._begin_source, source))
        if not (store := self._store):
            for subject, wanted in (("embedder", config.embed), ("index", config.index)):
                if wanted:
                    self._skip(subject, DRIVER, "it depends on OUT")
        elif config.embed or store.embedding:
            self._try("embedder", DRIVER, partial(self._begin_embedder, store), DOWNLOAD_SECONDS)
        if store and config.index == EMBEDDED and "OUT" not in self._trials:
            self._skip("index", DRIVER, "it lies in OUT")
        elif store and config.index:
            trial = self._trials.get("OUT", store.url)
            self._try(
                "index", DRIVER, partial(check_index, config.index, store, trial, self._embedding)
            )
        try:
            checked_model(config, here=self.is_single_node)
            self._has_model = config.ocr != "off"
        except PagemillError as error:
            self._report(failure("model", DRIVER, error))

    def on_cluster(self) -> None:
        try:
            self._stack.enter_context(quiet_ray())
            self._stack.enter_context(connected())
            with_max_replicas(self._config)
            if "GPU" in self._resources():
                require_gpu(self._config.model)
        except PagemillError as error:
            self._report(failure("cluster", DRIVER, error))
            return
        self._report(Finding("ok", "cluster", DRIVER, _describe_cluster()))
        nodes = [node for node in kinds_of_node() if node.has & self._resources()]
        absent = [
            kind for kind in sorted(self._resources()) if all(kind not in n.has for n in nodes)
        ]
        if self.failed:  # nodes cost money
            for kind in absent:
                self._skip("cluster", DRIVER, f"no {kind} node is started until the above pass")
            absent = []
        work = [partial(self._on_node, node) for node in nodes]
        work += [partial(self._on_new_node, NodeRequest(kind)) for kind in absent]
        if self._has_model and (shared := self._config.serving.application):
            work.append(partial(self._try_model, f"application {shared}", None))
        for started in list(map(in_background, work)):
            started.result()

    def _begin_out(self, out: StrPath, settings: Settings) -> str:
        store = Store(out)
        if not store.exists:
            store.refuse_foreign_files()
        self._store, self._config = store, build_config(store.stored_settings, settings)
        return self._begin("OUT", store.url)

    def _begin(self, subject: str, url: str) -> str:
        folder = self._stack.enter_context(storage.trial_folder(url))
        seen = storage.begin_trial(folder, tables=subject == "OUT")
        self._trials[subject] = folder
        return seen

    def _begin_source(self, source: StrPath) -> str:
        own = [f"{self._store.url}/{name}" for name in OWN_NAMES] if self._store else []
        encoding = self._config.manifest_encoding
        files = (
            Manifest(source, encoding)
            if self._config.manifest
            else FileListing(source, exclude=own)
        )
        samples = storage.sample_documents(files)
        seen = storage.read_documents(samples)
        self._samples = samples
        return f"listed, and {seen}"

    def _begin_embedder(self, store: Store) -> str:
        if not (record := embedding_model_for(store, self._config)):
            return "it is off, so new chunks will have no vectors"
        on_gpu = self._config.embedding.needs_gpu
        seen = f"{record} was found" if on_gpu else check_embedding(self._config, record)
        self._embedding = record
        return seen

    def _resources(self) -> set[str]:
        """Returns the kinds of resource (CPU, GPU) that the run needs."""
        return {"CPU", *filter(None, [self._model_resource(), self._embedder_resource()])}

    def _model_resource(self) -> str | None:
        if not self._has_model or self._config.serving.application:
            return None
        return "GPU" if configured_model(self._config).gpu else "CPU"

    def _embedder_resource(self) -> str | None:
        if not self._embedding:
            return None
        return "GPU" if self._config.embedding.needs_gpu else "CPU"

    def _on_new_node(self, request: NodeRequest) -> None:
        try:
            node = request.wait(self._config.serving.wait_seconds)
        except PagemillError as error:
            self._report(failure("cluster", DRIVER, error))
        else:  # one node may answer both requests
            self._on_node(node._replace(has=frozenset({request.resource})))

    def _on_node(self, node: Node) -> None:
        """Checks a node, and stops if it has the wrong code or no GPU: the rest would fail too."""
        for subject, check, seconds in self._checks_of(node):
            passed = self._try(subject, node.name, check, WORKER_SECONDS + seconds)
            if not passed and subject in ("versions", "GPU"):
                self._skip("the rest", node.name, f"it depends on the {subject}")
                return
        if self._model_resource() in node.has:
            self._try_model(node.name, node.id)
        if "CPU" in node.has and self._has_model and (first := first_pass_config(self._config)):
            self._try_model(node.name, node.id, first)

    def _checks_of(self, node: Node) -> Iterator[tuple[str, Callable[[], str], float]]:
        config, probe = self._config, version_probe()
        if not self.is_single_node:
            yield "versions", lambda: compare_versions(probe(), node.run(probe)), QUICK_SECONDS
        if "CPU" in node.has and not self.is_single_node:
            if self._samples:
                read = partial(node.run, storage.read_documents, self._samples)
                yield "SOURCE", read, QUICK_SECONDS
            for subject, folder in self._trials.items():
                join = partial(storage.join_trial, folder, tables=subject == "OUT")
                yield subject, partial(node.run, join), QUICK_SECONDS
        if "CPU" in node.has and self._has_model and configured_model(config).segmented:
            yield "layout", partial(node.run, check_layout, config), DOWNLOAD_SECONDS
        if "GPU" in node.has & self._resources():
            yield "GPU", partial(node.run, check_gpu, gpu=True), FREE_SECONDS + QUICK_SECONDS
        on_gpu = config.embedding.needs_gpu
        if self._embedder_resource() in node.has and (on_gpu or not self.is_single_node):
            embed = partial(node.run, check_embedding, config, self._embedding, gpu=on_gpu)
            yield "embedder", embed, DOWNLOAD_SECONDS

    def _try_model(self, place: str, node_id: str | None, first_pass: Config | None = None) -> None:
        config = first_pass or self._config

        def read() -> str:
            served = model_application(config, f"pagemill-check-{uuid4().hex[:12]}", 0, node_id)
            with self._deploying:  # Serve's client is not made for threads
                application = self._stack.enter_context(served)
            return check_reading(application, config)

        self._try(
            "cascade" if first_pass else "model",
            place,
            read,
            config.serving.wait_seconds + WORKER_SECONDS,
        )

    def _try(
        self, subject: str, place: str, check: Callable[[], str], seconds: float = QUICK_SECONDS
    ) -> bool:
        finding = attempt(subject, place, check, seconds)
        self._report(finding)
        return finding.passed

    def _skip(self, subject: str, place: str, why: str) -> None:
        self._report(Finding("skip", subject, place, why))

    def _report(self, finding: Finding) -> None:
        with self._printing:
            self.failed |= not finding.passed
            self._on_finding(finding)


def _describe_cluster() -> str:
    nodes, has = sum(node["Alive"] for node in ray.nodes()), ray.cluster_resources()
    size = (
        f"{nodes} node{'s' * (nodes > 1)}, {has.get('CPU', 0):g} CPUs, {has.get('GPU', 0):g} GPUs"
    )
    return f"Ray has {size}" + ", and may grow" * can_grow()
