import pytest
import ray

from pagemill.config import build_config
from pagemill.runners.ray_cluster.resources import NODE_GROUP
from pagemill.runners.ray_data.pools import size_pools, with_max_replicas
from pagemill.runners.ray_serve.sizing import most_replicas

MUCH = 10**9


@pytest.fixture
def fake_cluster(monkeypatch):
    """Sizes that no real cluster here can have."""

    def having(labels=(), **resources):
        monkeypatch.setattr(ray, "cluster_resources", lambda: resources)
        monkeypatch.setattr(ray, "nodes", lambda: [{"Labels": labels}])

    return having


@pytest.mark.parametrize("cores", [1, 2, 3, 64])
@pytest.mark.parametrize("settings", [{}, {"workers": 200}, {"serving.min_replicas": 200}])
def test_actors_always_leave_a_whole_cpu_for_tasks(fake_cluster, cores, settings):
    fake_cluster(CPU=cores)
    config = build_config(settings)
    pools = size_pools(config, MUCH)
    stages = [pools.options[name] for name in ("read", "recognize", "assemble")]
    reserved = sum(stage["num_cpus"] * stage["compute"].max_size for stage in stages)
    assert pools.readers == settings.get("workers", cores)
    assert reserved + pools.replica_cpus * most_replicas(config) <= min(cores - 1, cores / 2)


@pytest.mark.parametrize(
    ("cluster", "settings", "readers", "replicas"),
    [
        ({}, {}, (1, 512), 8),
        ({"labels": [NODE_GROUP], "CPU": 16, "GPU": 1}, {}, (1, 512), 8),
        ({"labels": [NODE_GROUP], "CPU": 900, "GPU": 12}, {}, (1, 900), 12),
        ({}, {"workers": 2000, "serving.max_replicas": 50}, (1, 2000), 50),
        ({"CPU": 16, "GPU": 2}, {}, (16, 16), 2),
    ],
    ids=["a head alone", "some nodes up", "large already", "limits given", "fixed"],
)
def test_pools_may_grow_where_the_cluster_may(fake_cluster, cluster, settings, readers, replicas):
    fake_cluster(**cluster)
    config = with_max_replicas(build_config({"model": "tests.fakes:FAKE_GPU"}, settings))
    pool = size_pools(config, MUCH).options["read"]["compute"]
    assert ((pool.min_size, pool.max_size), most_replicas(config)) == (readers, replicas)


@pytest.mark.parametrize(
    ("settings", "actors"),
    [({"gpu": True}, 4), ({"endpoint": "http://127.0.0.1/v1"}, 8), ({"application": "shared"}, 8)],
)
def test_an_embedder_elsewhere_is_called_by_a_pool_that_holds_many_documents(
    fake_cluster, settings, actors
):
    fake_cluster(CPU=16, GPU=4)
    config = build_config({"embed": True, "embedding": settings})
    pool = size_pools(config, MUCH).options["embed"]["compute"]
    assert (pool.max_size, pool.max_tasks_in_flight_per_actor) == (actors, 64)
