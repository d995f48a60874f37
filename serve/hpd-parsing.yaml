# Deploys one client of an hpd-parsing server, so that many jobs share its connection pool.
# pagemill must be installed on the cluster.
#     serve deploy serve/hpd-parsing.yaml
#     pagemill ingest SOURCE --out OUT --model hpd-parsing --set serving.application=hpd-parsing
proxy_location: Disabled  # jobs use Serve handles, so no HTTP port is needed

applications:
  - name: hpd-parsing
    import_path: pagemill.serving.replica:build
    route_prefix: null
    args:  # pagemill settings
      model: hpd-parsing
      endpoint: http://127.0.0.1:8118/v1  # the server's address, as seen from the replica
      serving:
        min_replicas: 0
        max_replicas: 1
