"""The one Serve deployment: each replica loads an OCR model, embedder or reranker, once."""

import pickle
import socket
import traceback
from typing import Any, NamedTuple, Self

import ray
from ray import serve
from ray._common.network_utils import build_address  # type: ignore[attr-defined]
from ray._common.tls_utils import add_port_to_grpc_server
from ray._private.worker import global_worker
from ray.serve._private import replica
from ray.serve._private.request_router.pow_2_router import PowerOfTwoChoicesRequestRouter
from ray.serve.config import RequestRouterConfig

from pagemill.config import Config
from pagemill.errors import PagemillError, UsageError
from pagemill.inference.engine import (
    EngineDiedError,
    Faults,
    Inputs,
    QueuedEngine,
    Result,
)
from pagemill.inference.registry import RERANKER, Role, configured_model, engine_config, load_engine
from pagemill.runners.ray_cluster.resources import NODE_ID
from pagemill.runners.ray_serve.sizing import QUEUE_DEPTH, most_replicas, replica_cpus

MOST_BEFORE_SCALING = 128  # requests in each replica
IDLE_SECONDS = 120  # before an idle replica is released, which is also how a dead job's ones go
HEALTH_SECONDS = 3  # Serve replaces a replica that fails three checks in a row


class ReplacedError(PagemillError):
    """The request came to a replica whose engine had already died."""


class Expectation(NamedTuple):
    """What a job takes the application to run, and will store as the origin of its text."""

    model: str
    languages: tuple[str, ...]
    engine: dict[str, Any]
    recognizer: str | None = None
    encoder: dict[str, Any] | None = (
        None  # what decides an embedder's vectors or a reranker's scores
    )

    @classmethod
    def of(cls, config: Config, role: Role = None) -> Self:
        if role == RERANKER:
            return cls(config.model, (), {}, encoder={"max_tokens": config.reranking.max_tokens})
        if role:
            own = {"revision": role.revision, "precision": role.precision}
            return cls(config.model, (), {}, encoder=own | config.embedding.output_settings)
        return cls(config.model, config.lang, config.engine.output_settings, config.recognizer)


class ModelReplica:
    def __init__(self, config: Config, role: Role) -> None:
        listen_on_node_address()
        self._config, self._own = config, Expectation.of(config, role)
        self._model = model = configured_model(config, role)
        self._engine: QueuedEngine | PagemillError
        self._asked = False
        self._is_on_cpu = not (model.gpu or config.embedding.endpoint)  # where precision applies
        try:
            self._engine = QueuedEngine(load_engine(config, role), model.slots + model.prefetch)
        except PagemillError as error:
            traceback.print_exception(error.__context__ or error)
            # Kept for the first request. Serve would restart the replica for ever, unseen.
            self._engine = PagemillError(f"{error} ({_node_and_log()})")

    async def check_health(self) -> None:
        if isinstance(self._engine, QueuedEngine):
            self._engine.check_health()
        elif self._asked:  # its job knows now, and the next one gets a new try
            raise self._engine

    async def infer(
        self, task: str, inputs: Inputs, faults: Faults, expected: Expectation
    ) -> list[Result]:
        """Runs the model. With no inputs, it only checks that the model has loaded."""
        self._require(expected)
        self._asked = True
        if isinstance(self._engine, PagemillError):
            raise self._engine
        try:
            self._engine.check_health()
        except EngineDiedError as error:
            raise ReplacedError(str(error)) from None
        return await self._engine.infer(task, inputs, faults) if inputs else []

    def _require(self, expected: Expectation) -> None:
        config = self._config
        if expected.model != config.model:
            raise UsageError(f"the Serve application runs `{config.model}`, not `{expected.model}`")
        held, wanted = self._own.encoder or {}, expected.encoder or {}
        for name in sorted({*held, *wanted}):
            if held.get(name) != wanted.get(name) and (name != "precision" or self._is_on_cpu):
                raise UsageError(
                    f"the Serve application runs `{config.model}` with the {name} "
                    f"{held.get(name)!r}, and {wanted.get(name)!r} is needed here"
                )
        if set(expected.languages) != set(config.lang) and self._model.load_for:
            served, asked = (",".join(c) or "none" for c in (config.lang, expected.languages))
            raise UsageError(f"the Serve application's `lang` is {served}, not {asked}")
        if expected.recognizer and not config.recognizer:  # its folder may lie elsewhere there
            raise UsageError("the Serve application has no `recognizer`, and this job names one")
        # A job need not know where the weights lie, but must agree on how they are asked.
        for name in {*expected.engine, *config.engine.request_settings}:
            if (ours := getattr(config.engine, name)) != (theirs := expected.engine.get(name)):
                raise UsageError(
                    f"the Serve application's `engine.{name}` is {ours or 'not set'}, "
                    f"and this job's is {theirs or 'not set'}"
                )


def _node_and_log() -> str:
    """A replica's standard error, which its engine's processes share, is a file on its node."""
    node = f"{ray.util.get_node_ip_address()}, {socket.gethostname()}"
    return f"on the node {node}; the log there is {global_worker.get_err_file_path()}"


def application(
    config: Config,
    cpus: float | None = None,
    node_id: str | None = None,
    role: Role = None,
) -> serve.Application:
    """Serves one of the config's models."""
    model = configured_model(config, role)
    cpus = replica_cpus(model) if cpus is None else cpus
    place = {"label_selector": {NODE_ID: node_id}} if node_id else {}
    options: dict[str, Any] = {
        # Ray shows a replica only the GPU that it was given.
        "ray_actor_options": {"num_gpus": int(model.gpu), "num_cpus": cpus, **place},
        "max_ongoing_requests": model.slots * QUEUE_DEPTH,
        "autoscaling_config": {
            "min_replicas": config.serving.min_replicas,
            "max_replicas": most_replicas(config, role),
            # A job sends by the GPU of its own node, which may be smaller than a replica's.
            "target_ongoing_requests": min(model.slots, MOST_BEFORE_SCALING),
            "look_back_period_s": 12,
            "upscale_delay_s": 2,
            "downscale_delay_s": IDLE_SECONDS,
        },
        "request_router_config": default_router(),
        "health_check_period_s": HEALTH_SECONDS,
        "graceful_shutdown_wait_loop_s": 0.1,
        "logging_config": {"log_level": "WARNING", "enable_access_log": False},
    }
    return serve.deployment(**options)(ModelReplica).bind(engine_config(config, role), role)


def default_router() -> RequestRouterConfig:
    """Serve's own router, by name. Serve would pickle its code, and the 120 kB would put a
    replica's arguments in the object store. If a node dies while a replica starts, Ray never frees
    them, and the autoscaler keeps every node that has a copy."""
    by_name = pickle.dumps(PowerOfTwoChoicesRequestRouter)
    return RequestRouterConfig.from_serialized_request_router_cls({}, by_name)


def listen_on_node_address() -> None:
    """Binds a replica's gRPC port to the node's address. Call it in the deployment's constructor.

    Serve has no setting for it and takes every interface, though callers use the node's address.
    """
    replica.add_port_to_grpc_server = _add_port  # type: ignore[attr-defined]


def _add_port(server: Any, address: str) -> int:
    port = address.rpartition(":")[2]
    return int(add_port_to_grpc_server(server, build_address(ray.util.get_node_ip_address(), port)))
