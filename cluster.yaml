# An autoscaling cluster on AWS, for `ray up`. docs/clusters.md goes through it step by step.
# Put in your registry (twice) and region, and make the two roles with jobs/iam.yaml first.
# With more than 512 cores or 8 GPUs, tell the job: --set workers=N --set serving.max_replicas=N
cluster_name: pagemill  # also the name of the stack that jobs/iam.yaml makes
max_workers: 40
upscaling_speed: 2.0
idle_timeout_minutes: 5
auth_mode: token  # every node gets this machine's ~/.ray/auth_token, which `ray up` makes if need be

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

# On each machine, before it pulls the image. A private registry other than ECR needs its own login.
initialization_commands:
  - >-
    registry=YOUR_REGISTRY;
    case $registry in *.dkr.ecr.*)
    aws ecr get-login-password --region $(echo $registry | cut -d. -f4)
    | docker login --username AWS --password-stdin $registry;;
    esac

head_node_type: head
available_node_types:
  # It holds the driver and the committer, so it is never a spot instance and does no other work.
  head:
    resources: {CPU: 0}
    node_config:
      InstanceType: m6i.xlarge
      IamInstanceProfile: {Name: pagemill-head}
      # AWS's current Deep Learning Base AMI in this region, with Docker and a driver for CUDA 13.
      ImageId: &ami resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          # Unpacking the image is most of a node's start, and the usual 125 MB/s would slow it.
          Ebs: {VolumeSize: 200, VolumeType: gp3, Throughput: 500, DeleteOnTermination: true}
      # One hop reaches Ray's container, which is on the machine's own network.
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
  # It offers no CPUs: its cores feed the GPU, and no reader keeps it after its replica has gone.
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 0, GPU: 1}
    docker:
      # Ray only picks NVIDIA's runtime, which shows a container no GPU until it is asked to.
      worker_run_options: ["--gpus all", "--env NVIDIA_VISIBLE_DEVICES=all"]
    node_config:
      InstanceType: g6.2xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: {Name: pagemill-worker}
      ImageId: *ami
      BlockDeviceMappings: *disk
      MetadataOptions: *metadata

# The image has everything. Left out, these would be Ray's own, which call pip.
setup_commands: []
head_setup_commands: []

# A second `ray up` finds Ray running in the container, and has to stop it first.
head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --disable-usage-stats --metrics-export-port=8080
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats --metrics-export-port=8080
