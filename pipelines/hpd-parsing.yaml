# The text layer where it can be trusted, and hpd-parsing for the rest:
#     pagemill ingest SOURCE --out OUT --config pipelines/hpd-parsing.yaml --endpoint URL
# See docs/models/hpd-parsing.md.
model: hpd-parsing
ocr: auto  # `always` sends it every page

# engine:
#   concurrency: 64  # requests at once
