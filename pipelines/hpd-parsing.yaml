# Reads reliable text from the file, and sends the rest to hpd-parsing:
#     pagemill ingest SOURCE --out OUT --config pipelines/hpd-parsing.yaml --endpoint URL
# See docs/models/hpd-parsing.md.
model: hpd-parsing
ocr: auto  # `always` sends every page to the model

# engine:
#   concurrency: 64  # concurrent requests
