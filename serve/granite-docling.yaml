# Deploys granite-docling once, for many jobs to share.
# pagemill must be installed with the `vllm` extra on the cluster.
#     serve deploy serve/granite-docling.yaml
#     pagemill ingest SOURCE --out OUT --model granite-docling --set serving.application=granite-docling
proxy_location: Disabled  # jobs use Serve handles, so no HTTP port is needed

applications:
  - name: granite-docling
    import_path: pagemill.serving.replica:build
    route_prefix: null
    args:  # pagemill settings
      model: granite-docling
      serving:
        min_replicas: 0
        max_replicas: 8  # one GPU each
