import io
import sys

import pyarrow as pa
import pyarrow.parquet as pq

from pagemill.sources.parquet import parquet_file


def test_arrow_holds_nothing_of_pythons():
    table, stream = pa.table({"uri": ["a.pdf"]}), io.BytesIO()
    pq.write_table(table, stream)
    data = stream.getvalue()
    references = sys.getrefcount(data)
    file = parquet_file(data)
    assert sys.getrefcount(data) == references
    assert file.read() == table
