"""Keeps a Serve replica's own port off the interfaces that the cluster does not use."""

from typing import Any

import ray
from ray._common.network_utils import build_address  # type: ignore[attr-defined]
from ray._common.tls_utils import add_port_to_grpc_server
from ray.serve._private import replica


def listen_on_node_address() -> None:
    """For a deployment's constructor, after which Serve opens the replica's gRPC port.

    Serve has no setting for it and takes every interface, though callers use the node's address.
    """
    replica.add_port_to_grpc_server = _add_port  # type: ignore[attr-defined]


def _add_port(server: Any, address: str) -> int:
    port = address.rpartition(":")[2]
    return int(add_port_to_grpc_server(server, build_address(ray.util.get_node_ip_address(), port)))
