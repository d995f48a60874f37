# One image for every node. For a cluster with no GPU: --build-arg EXTRAS=qdrant,postgres
FROM python:3.12-slim

ARG EXTRAS=vllm,qdrant,postgres
# Triton and torch.compile build with gcc and g++, KubeRay's probes call wget, and the head of
# `ray up` reaches its workers with ssh and rsync.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        g++ gcc libc6-dev openssh-client rsync tesseract-ocr tesseract-ocr-kor wget \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /source/
COPY pagemill /source/pagemill
RUN pip install --no-cache-dir "/source[$EXTRAS]" boto3 kubernetes && rm -rf /source

# Which GPUs a container sees is left to cluster.yaml and to Kubernetes: NVIDIA_VISIBLE_DEVICES here
# would show all of a machine's GPUs to pods that asked for none.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
# GKE mounts the driver here, and tells neither the linker nor the shell.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 PATH=$PATH:/usr/local/nvidia/bin
# FlashInfer's sampler is compiled when a model loads, and the image has no CUDA toolkit.
ENV VLLM_USE_FLASHINFER_SAMPLER=0

# `ray job stop` would kill a job after three seconds, which is short for its last commit.
ENV RAY_JOB_STOP_WAIT_TIME_S=60
ENV RAY_USAGE_STATS_ENABLED=0 VLLM_NO_USAGE_STATS=1 DO_NOT_TRACK=1 HF_HUB_DISABLE_TELEMETRY=1
# With reports off, Ray's head would still send one to say so.
ENV RAY_USAGE_STATS_REPORT_URL=""
