"""The entry point for `ray job submit`. It takes the arguments of `pagemill ingest`:

ray job submit --working-dir . -- python jobs/ingest.py s3://bucket/docs --out s3://bucket/out
"""

import sys

from pagemill.cli import main

if __name__ == "__main__":
    main(["ingest", *sys.argv[1:]])
