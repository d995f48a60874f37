# Deploys chandra once, for many jobs to share.
# pagemill must be installed with the `vllm` and `chandra` extras on the cluster.
#     serve deploy serve/chandra.yaml
#     pagemill ingest SOURCE --out OUT --model chandra --set serving.application=chandra
proxy_location: Disabled  # jobs use Serve handles, so no HTTP port is needed

applications:
  - name: chandra
    import_path: pagemill.serving.replica:build
    route_prefix: null
    args:  # pagemill settings
      model: chandra
      serving:
        min_replicas: 0
        max_replicas: 8  # one GPU each
