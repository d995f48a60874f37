# Deploys RapidOCR once, for many jobs to share. pagemill must be installed on the cluster.
#     serve deploy serve/rapidocr.yaml
#     pagemill ingest SOURCE --out OUT --set serving.application=rapidocr
proxy_location: Disabled  # jobs reach it through handles, so it needs no HTTP port

applications:
  - name: rapidocr
    import_path: pagemill.serving.replica:build
    route_prefix: null
    args:  # pagemill settings
      model: rapidocr
      serving:
        min_replicas: 0
        max_replicas: 8
