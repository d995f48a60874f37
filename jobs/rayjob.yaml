# One run on Kubernetes with KubeRay 1.5.1 or later: `kubectl apply -f jobs/rayjob.yaml`.
# Put in your registry and your bucket. docs/clusters.md goes through it step by step.

# The pods' identity, to which you give the bucket. KubeRay adds the rights of Ray's autoscaler to
# it, but starts no cluster until it exists.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pagemill
---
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
    authOptions:
      mode: token  # KubeRay makes one, in a Secret with the cluster's name, and gives it to each pod
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      idleTimeoutSeconds: 300
    # The pods fit machines of 4, 16 and 8 cores, of which Kubernetes keeps a part for itself.
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"  # it holds the driver and the committer, and does no other work
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
        spec:
          serviceAccountName: pagemill
          restartPolicy: Never
          containers:
            - name: head
              image: &image YOUR_REGISTRY/pagemill:latest
              # For keys, where the service account has no role: AWS_ACCESS_KEY_ID, HF_TOKEN and so on.
              envFrom: &keys
                - secretRef: {name: pagemill-keys, optional: true}
              resources:
                requests: &head {cpu: "3", memory: 12Gi}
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
                envFrom: *keys
                resources:
                  requests: &cpu {cpu: "15", memory: 48Gi}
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
                envFrom: *keys
                resources:
                  requests: &gpu {cpu: "6", memory: 24Gi, nvidia.com/gpu: "1"}
                  limits: *gpu
