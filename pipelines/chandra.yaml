# The text layer where it can be trusted, and chandra for the rest:
#     pagemill ingest SOURCE --out OUT --config pipelines/chandra.yaml
# See docs/models/chandra.md.
model: chandra
ocr: auto  # `always` sends it every page

# It needs the `chandra` extra, and the licence of its weights restricts commercial use.
