# Runs everything on CPUs, without downloading a model:
#     pagemill ingest SOURCE --out OUT --config pipelines/cpu.yaml
# docs/config.md lists every setting.
ocr: auto  # uses `rapidocr`, or `tesseract` if `lang` requires it
max_failure_rate: 0.05

chunking:
  max_tokens: 400

pipeline:
  range_pages: 32
  commit_seconds: 30
