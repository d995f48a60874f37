"""Opens a Parquet file that is in memory."""

import pyarrow as pa
import pyarrow.parquet as pq


def parquet_file(data: bytes) -> pq.ParquetFile:
    """It reads a copy: a thread of Arrow's that drops Python's bytes at exit aborts the process."""
    copy = pa.BufferOutputStream()
    copy.write(data)
    return pq.ParquetFile(copy.getvalue())
