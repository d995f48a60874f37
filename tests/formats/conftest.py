import pytest

import pagemill
from tests.samples import FAKE


@pytest.fixture
def read(tmp_path):
    def read(data, name="file.pdf", **settings):
        (tmp_path / name).write_bytes(data)
        return pagemill.parse(tmp_path / name, **{"model": FAKE} | settings)

    return read
