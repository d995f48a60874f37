# One image for every node. For a cluster with no GPU: --build-arg EXTRAS=qdrant,postgres
FROM python:3.12-slim

ARG EXTRAS=vllm,qdrant,postgres
# Triton compiles with gcc, KubeRay's probes call wget, and `ray up` copies with rsync.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        gcc libc6-dev openssh-client rsync tesseract-ocr tesseract-ocr-kor wget \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /source/
COPY pagemill /source/pagemill
RUN pip install --no-cache-dir "/source[$EXTRAS]" boto3 kubernetes && rm -rf /source

# `ray job stop` would kill a job after three seconds, which is short for its last commit.
ENV RAY_JOB_STOP_WAIT_TIME_S=60
ENV RAY_USAGE_STATS_ENABLED=0 VLLM_NO_USAGE_STATS=1 DO_NOT_TRACK=1 HF_HUB_DISABLE_TELEMETRY=1
