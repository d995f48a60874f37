# Deploys the default embedding model once, for many jobs and search servers to share.
# pagemill must be installed with the `vllm` extra on the cluster.
#     serve deploy serve/embedder.yaml
#     pagemill ingest SOURCE --out OUT --embed --set embedding.application=embedder
proxy_location: Disabled  # callers use Serve handles, so no HTTP port is needed

applications:
  - name: embedder
    import_path: pagemill.serving.replica:embedder
    route_prefix: null
    args:  # pagemill settings; `embed_model` names another model
      embedding:
        gpu: true
      serving:
        min_replicas: 0
        max_replicas: 8  # one GPU each
