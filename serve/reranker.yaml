# Deploys the default reranker once, for many search servers to share.
# pagemill must be installed with the `vllm` extra on the cluster.
#     serve deploy serve/reranker.yaml
#     pagemill serve OUT --set reranking.application=reranker
proxy_location: Disabled  # callers use Serve handles, so no HTTP port is needed

applications:
  - name: reranker
    import_path: pagemill.serving.replica:reranker
    route_prefix: null
    args:  # pagemill settings; `reranking.model` names another model
      reranking:
        gpu: true
      serving:
        min_replicas: 1  # or a search would wait for a GPU to start
        max_replicas: 8  # one GPU each
