# An autoscaling cluster on AWS, for `ray up`. docs/clusters.md has the steps.
# First fill in your registry (twice) and region, and create the two roles with jobs/iam.yaml.
# With more than 512 cores or 8 GPUs, tell the job: --set workers=N --set serving.max_replicas=N
cluster_name: pagemill  # must match the name of the stack from jobs/iam.yaml
max_workers: 40
upscaling_speed: 2.0
idle_timeout_minutes: 5
auth_mode: token  # `ray up` creates ~/.ray/auth_token if needed, and copies it to every node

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

# Runs on each machine before it pulls the image. A private registry other than ECR needs its own login.
initialization_commands:
  - >-
    registry=YOUR_REGISTRY;
    case $registry in *.dkr.ecr.*)
    aws ecr get-login-password --region $(echo $registry | cut -d. -f4)
    | docker login --username AWS --password-stdin $registry;;
    esac

head_node_type: head
available_node_types:
  # The head runs only the driver, which also commits. Do not make it a spot instance.
  head:
    resources: {CPU: 0}
    node_config:
      InstanceType: m6i.xlarge
      IamInstanceProfile: {Name: pagemill-head}
      # AWS's current Deep Learning Base AMI in this region, with Docker and a driver for CUDA 13.
      ImageId: &ami resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          # Unpacking the image takes most of a node's start-up, and the default 125 MB/s is slow.
          Ebs: {VolumeSize: 200, VolumeType: gp3, Throughput: 500, DeleteOnTermination: true}
      # One hop is enough, because Ray's container uses the host's network.
      MetadataOptions: &metadata {HttpTokens: required, HttpPutResponseHopLimit: 1}
  cpu:
    min_workers: 0
    max_workers: 32
    resources: {CPU: 16}
    node_config:
      InstanceType: m6i.4xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: {Name: pagemill-worker}
      ImageId: *ami
      BlockDeviceMappings: *disk
      MetadataOptions: *metadata
  # CPU: 0 reserves the cores for the model, so no reader keeps an idle GPU node alive.
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 0, GPU: 1}
    docker:
      # Ray selects NVIDIA's runtime, but the container sees no GPU without these options.
      worker_run_options: ["--gpus all", "--env NVIDIA_VISIBLE_DEVICES=all"]
    node_config:
      InstanceType: g6.2xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: {Name: pagemill-worker}
      ImageId: *ami
      BlockDeviceMappings: *disk
      MetadataOptions: *metadata

# The image has everything. Without these empty lists, Ray's defaults would run pip.
setup_commands: []
head_setup_commands: []

# A second `ray up` finds Ray already running in the container, so stop it first.
head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --disable-usage-stats --metrics-export-port=8080
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats --metrics-export-port=8080
