# Deploys unlimited-ocr once, for many jobs to share.
# pagemill must be installed with the `vllm` extra on the cluster.
#     serve deploy serve/unlimited-ocr.yaml
#     pagemill ingest SOURCE --out OUT --model unlimited-ocr --set serving.application=unlimited-ocr
proxy_location: Disabled  # jobs use Serve handles, so no HTTP port is needed

applications:
  - name: unlimited-ocr
    import_path: pagemill.serving.replica:build
    route_prefix: null
    args:  # pagemill settings
      model: unlimited-ocr
      engine:
        trust_remote_code: false  # set to true to let the weights' Python code run
      serving:
        min_replicas: 0
        max_replicas: 8  # one GPU each
