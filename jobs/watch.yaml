# Follows a bucket on Kubernetes with KubeRay 1.5.1 or later: `kubectl apply -f jobs/watch.yaml`.
# Fill in your registry and your bucket. docs/watch.md explains the probe and the metrics.

# Give this service account access to the bucket. KubeRay adds the permissions for Ray's autoscaler.
# KubeRay does not create the account, and starts no cluster without it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pagemill
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: pagemill-watch
spec:
  entrypoint: >-
    pagemill ingest s3://bucket/docs --out s3://bucket/out --model paddleocr-vl
    --watch --prune --set watching.host=0.0.0.0 --set watching.port=9464
  # Each retry gets a new cluster, and resumes. Delete this job before you run another on its OUT,
  # or the retry takes OUT back.
  backoffLimit: 1000
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 300
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token  # KubeRay stores the token in a Secret named after the cluster, for every pod
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      idleTimeoutSeconds: 300
    # The pods fit machines with 4, 16 and 8 cores, minus what Kubernetes reserves.
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"  # the head runs only the driver, which commits and reads a few files itself
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            prometheus.io/scrape: "true"
            prometheus.io/port: "9464"
        spec:
          serviceAccountName: pagemill
          restartPolicy: Never
          containers:
            - name: head
              image: &image YOUR_REGISTRY/pagemill:latest
              # AWS_ACCESS_KEY_ID, HF_TOKEN and other keys, if the service account has no role.
              envFrom: &keys
                - secretRef: {name: pagemill-keys, optional: true}
              resources:
                requests: &head {cpu: "3", memory: 12Gi}
                limits: *head
              # The driver runs in this container. KubeRay submits the job only once the pod is
              # ready, so this cannot be a startup or readiness probe.
              livenessProbe:
                httpGet: {path: /healthz, port: 9464}
                initialDelaySeconds: 900
                periodSeconds: 30
                timeoutSeconds: 10
                failureThreshold: 4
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
                envFrom: *keys
                resources:
                  requests: &cpu {cpu: "15", memory: 48Gi}
                  limits: *cpu
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams:
          num-cpus: "0"  # reserves the cores for the model, so no reader keeps the node alive
        template:
          spec:
            serviceAccountName: pagemill
            restartPolicy: Never
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: worker
                image: *image
                envFrom: *keys
                resources:
                  requests: &gpu {cpu: "6", memory: 24Gi, nvidia.com/gpu: "1"}
                  limits: *gpu
