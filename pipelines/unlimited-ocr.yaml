# Reads reliable text from the file, and sends the rest to unlimited-ocr:
#     pagemill ingest SOURCE --out OUT --config pipelines/unlimited-ocr.yaml \
#         --set engine.trust_remote_code=true
# See docs/models/unlimited-ocr.md.
model: unlimited-ocr
ocr: auto  # `always` sends every page to the model

# engine:
#   page_mode: base  # eight pages in each request, at a lower resolution
