# One unlimited-ocr application that many jobs share.
# pagemill must be installed with the `vllm` extra on the cluster.
#     serve deploy serve/unlimited-ocr.yaml
#     pagemill ingest SOURCE --out OUT --model unlimited-ocr --set serving.application=unlimited-ocr
proxy_location: Disabled  # jobs reach it through handles, so it needs no HTTP port

applications:
  - name: unlimited-ocr
    import_path: pagemill.serving.replica:build
    route_prefix: null
    args:  # pagemill settings
      model: unlimited-ocr
      engine:
        trust_remote_code: false  # its weights come with Python code; set true to allow that
      serving:
        min_replicas: 0
        max_replicas: 8  # one GPU each
