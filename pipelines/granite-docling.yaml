# The text layer where it can be trusted, and granite-docling for the rest:
#     pagemill ingest SOURCE --out OUT --config pipelines/granite-docling.yaml
# See docs/models/granite-docling.md.
model: granite-docling
ocr: auto  # `always` sends it every page

# engine:
#   device: cpu  # minutes a page
