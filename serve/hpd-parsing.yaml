# One pooled client of an hpd-parsing server that many jobs share.
# pagemill must be installed on the cluster.
#     serve deploy serve/hpd-parsing.yaml
#     pagemill ingest SOURCE --out OUT --model hpd-parsing --set serving.application=hpd-parsing
proxy_location: Disabled  # jobs reach it through handles, so it needs no HTTP port

applications:
  - name: hpd-parsing
    import_path: pagemill.serving.replica:build
    route_prefix: null
    args:  # pagemill settings
      model: hpd-parsing
      endpoint: http://127.0.0.1:8118/v1  # its makers' server, as the replica reaches it
      serving:
        min_replicas: 0
        max_replicas: 1
