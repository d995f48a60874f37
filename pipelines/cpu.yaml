# Everything on CPUs, with no download:
#     pagemill ingest SOURCE --out OUT --config pipelines/cpu.yaml
# docs/config.md lists every setting.
ocr: auto  # with `rapidocr`, unless `lang` names a script that needs `tesseract`
max_failure_rate: 0.05

chunking:
  max_tokens: 400

pipeline:
  range_pages: 32
  commit_seconds: 30
