# An autoscaling cluster on AWS. Build the Dockerfile, push it, and put its name under `docker`.
#     ray up cluster.yaml
#     ray dashboard cluster.yaml &
#     ray job submit --address http://127.0.0.1:8265 --working-dir . -- \
#       python jobs/ingest.py s3://bucket/docs --out s3://bucket/out --model paddleocr-vl
# With more than 512 cores or 8 GPUs, tell the job: --set workers=N --set serving.max_replicas=N
cluster_name: pagemill
max_workers: 40
upscaling_speed: 2.0
idle_timeout_minutes: 5

provider:
  type: aws
  region: ap-northeast-2
  cache_stopped_nodes: false  # spot instances cannot be stopped

auth:
  ssh_user: ubuntu

docker:
  image: YOUR_REGISTRY/pagemill:latest
  container_name: pagemill
  run_options: ["--ulimit nofile=65536:65536"]

head_node_type: head
available_node_types:
  # It holds the driver and the committer, so it is never a spot instance and does no other work.
  head:
    resources: {CPU: 0}
    node_config:
      InstanceType: m6i.xlarge
      IamInstanceProfile: &role {Name: pagemill}  # one that may read SOURCE and write OUT
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200}
  cpu:
    min_workers: 0
    max_workers: 32
    resources: {CPU: 16}
    node_config:
      InstanceType: m6i.4xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: *role
      BlockDeviceMappings: *disk
  # It offers no CPUs: its cores feed the GPU, and no reader keeps it after its replica has gone.
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 0, GPU: 1}
    node_config:
      InstanceType: g6.2xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: *role
      BlockDeviceMappings: *disk

head_start_ray_commands:
  - >-
    ray start --head --port=6379 --disable-usage-stats --metrics-export-port=8080
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats --metrics-export-port=8080
