# Reads reliable text from the file, and sends the rest to granite-docling:
#     pagemill ingest SOURCE --out OUT --config pipelines/granite-docling.yaml
# See docs/models/granite-docling.md.
model: granite-docling
ocr: auto  # `always` sends every page to the model

# engine:
#   device: cpu  # a page takes minutes
