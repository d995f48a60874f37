# One run on Kubernetes with KubeRay: `kubectl apply -f jobs/rayjob.yaml`.
# Put in the image that the Dockerfile builds, your bucket, and a service account that may use it.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: pagemill
spec:
  entrypoint: pagemill ingest s3://bucket/docs --out s3://bucket/out --model paddleocr-vl
  backoffLimit: 2  # a new attempt goes on where the last one stopped
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 300
  rayClusterSpec:
    rayVersion: "2.61.0"
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      idleTimeoutSeconds: 300
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"  # it holds the driver and the committer, and does no other work
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        spec:
          serviceAccountName: pagemill
          restartPolicy: Never
          containers:
            - name: head
              image: &image YOUR_REGISTRY/pagemill:latest
              resources:
                requests: &head {cpu: "4", memory: 16Gi}
                limits: *head
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 32
        rayStartParams: {}
        template:
          spec:
            serviceAccountName: pagemill
            restartPolicy: Never
            containers:
              - name: worker
                image: *image
                resources:
                  requests: &cpu {cpu: "16", memory: 48Gi}
                  limits: *cpu
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams:
          num-cpus: "0"  # its cores feed the GPU, and no reader keeps it
        template:
          spec:
            serviceAccountName: pagemill
            restartPolicy: Never
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: worker
                image: *image
                resources:
                  requests: &gpu {cpu: "6", memory: 24Gi, nvidia.com/gpu: "1"}
                  limits: *gpu
