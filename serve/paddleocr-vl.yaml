# Deploys paddleocr-vl once, for many jobs to share.
# pagemill must be installed with the `vllm` extra on the cluster.
#     serve deploy serve/paddleocr-vl.yaml
#     pagemill ingest SOURCE --out OUT --model paddleocr-vl --set serving.application=paddleocr-vl
proxy_location: Disabled  # jobs use Serve handles, so no HTTP port is needed

applications:
  - name: paddleocr-vl
    import_path: pagemill.serving.replica:build
    route_prefix: null
    args:  # pagemill settings
      model: paddleocr-vl
      serving:
        min_replicas: 0
        max_replicas: 8  # one GPU each
