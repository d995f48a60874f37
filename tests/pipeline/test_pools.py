import pytest
import ray
from ray._private.state import state

from pagemill.config import build_config
from pagemill.pipeline.pools import size_pools
from pagemill.serving.replica import most_replicas
from tests.samples import source


@pytest.mark.parametrize("cores", [1, 2, 3, 64])
@pytest.mark.parametrize("settings", [{}, {"workers": 200}, {"serving.min_replicas": 200}])
def test_actors_always_leave_a_whole_cpu_for_tasks(monkeypatch, cores, settings):
    monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": cores})
    monkeypatch.setattr(state, "get_max_resources_from_cluster_config", lambda: None)
    config = build_config(settings)
    pools = size_pools([source(size=10**9)], config)
    stages = (pools.read, pools.recognize, pools.assemble)
    reserved = sum(stage["num_cpus"] * stage["compute"].max_size for stage in stages)
    assert pools.readers == settings.get("workers", cores)
    assert reserved + pools.replica_cpus * most_replicas(config) <= min(cores - 1, cores / 2)
