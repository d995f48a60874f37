# Deploys the HTTP API, and an OCR model that batch jobs can also use.
# pagemill must be installed on the cluster. Before you change `host`, set PAGEMILL_SERVE_KEY there.
#     serve deploy serve/api.yaml
proxy_location: HeadOnly
http_options:
  host: 127.0.0.1
  port: 8000

applications:
  - name: api
    import_path: pagemill.service.running:build
    route_prefix: /
    args:  # pagemill settings
      model: rapidocr
      serving:
        application: rapidocr
        max_replicas: 8

  - name: rapidocr
    import_path: pagemill.serving.replica:build
    route_prefix: null
    args:
      model: rapidocr
      serving:
        min_replicas: 1
        max_replicas: 8
