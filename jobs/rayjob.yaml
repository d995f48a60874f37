# Runs one job on Kubernetes with KubeRay 1.5.1 or later: `kubectl apply -f jobs/rayjob.yaml`.
# Fill in your registry and your bucket. docs/clusters.md has the steps.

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
  name: pagemill
spec:
  entrypoint: pagemill ingest s3://bucket/docs --out s3://bucket/out --model paddleocr-vl
  backoffLimit: 2  # each retry resumes where the last attempt stopped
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
        num-cpus: "0"  # the head runs only the driver, which also commits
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
              # AWS_ACCESS_KEY_ID, HF_TOKEN and other keys, if the service account has no role.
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
