# Reads reliable text from the file, and sends the rest to chandra:
#     pagemill ingest SOURCE --out OUT --config pipelines/chandra.yaml
# See docs/models/chandra.md.
model: chandra
ocr: auto  # `always` sends every page to the model

# Install the `chandra` extra. The licence of the weights restricts commercial use.
