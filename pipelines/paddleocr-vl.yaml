# The text layer where it can be trusted, and paddleocr-vl for the rest:
#     pagemill ingest SOURCE --out OUT --config pipelines/paddleocr-vl.yaml
# See docs/models/paddleocr-vl.md.
model: paddleocr-vl
ocr: auto  # `always` sends it every page

# engine:
#   version: 1.6
#   page_mode: layout  # or page, or spotting
#   max_pixels: 1003520  # of one region; fewer are faster
#   max_tokens: 4096
