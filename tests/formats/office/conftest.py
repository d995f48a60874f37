import shutil

import pytest

from benchmarks.same_document import convert


@pytest.fixture(scope="session")
def saved_as(tmp_path_factory):
    """Has LibreOffice convert a flat OpenDocument file."""
    folder = tmp_path_factory.getbasetemp()  # where other tests may have left its profile

    def saved_as(xml, name, format):
        if not shutil.which("soffice"):
            pytest.skip("LibreOffice is not installed")
        (folder / name).write_text(xml, encoding="utf-8")
        return convert(folder / name, format).read_bytes()

    return saved_as
