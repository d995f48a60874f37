# Reads reliable text from the file, and sends the rest to paddleocr-vl:
#     pagemill ingest SOURCE --out OUT --config pipelines/paddleocr-vl.yaml
# See docs/models/paddleocr-vl.md.
model: paddleocr-vl
ocr: auto  # `always` sends every page to the model

# engine:
#   version: 1.6
#   page_mode: layout  # or page, or spotting
#   max_pixels: 1003520  # for each region; a lower value is faster
#   max_tokens: 4096
