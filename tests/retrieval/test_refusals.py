import pytest

from pagemill import UsageError, search
from pagemill.config import build_config
from pagemill.retrieval.databases.registry import check_target
from pagemill.store.committer import Committer
from pagemill.store.tables import Store
from pagemill.store.vectors import has_same_embedding_settings
from tests.retrieval.outs import Out


@pytest.mark.parametrize(
    "target",
    [
        "postgresql://me@corp.example:hunter2@host/db",
        "postgresql:/me:hunter2@host/db",
        "postgresql://host/db?table=t?password=hunter2",
    ],
)
def test_a_mistyped_target_is_refused_without_its_password(target):
    with pytest.raises(UsageError) as raised:
        check_target(target)
    assert "hunter2" not in str(raised.value)


def test_an_empty_list_does_not_turn_the_filter_off(tmp_path):
    with pytest.raises(UsageError, match="may not be empty"):
        search(Out(tmp_path).put({"a": ["tug"]}).path, "tug", where={"groups": []})


def test_another_name_at_a_server_is_another_model(tmp_path):
    def served(name):
        return build_config({"embedding": {"endpoint": "http://127.0.0.1/v1", "served_name": name}})

    Committer(Store(tmp_path), served("a"))
    assert [has_same_embedding_settings(Store(tmp_path), served(name)) for name in "ab"] == [
        True,
        False,
    ]
