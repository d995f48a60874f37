# The text layer where it can be trusted, and unlimited-ocr for the rest:
#     pagemill ingest SOURCE --out OUT --config pipelines/unlimited-ocr.yaml \
#         --set engine.trust_remote_code=true
# See docs/models/unlimited-ocr.md.
model: unlimited-ocr
ocr: auto  # `always` sends it every page

# engine:
#   page_mode: base  # eight pages in a request, each seen in less detail
