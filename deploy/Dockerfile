# docker build -f deploy/Dockerfile -t gpuprobe .
# The image holds no CUDA. The node's driver is mounted into it when it starts.
FROM nvidia/cuda:13.0.0-devel-ubuntu24.04 AS toolkit

FROM debian:12 AS build
COPY . /source
RUN --mount=from=toolkit,source=/usr/local/cuda-13.0,target=/usr/local/cuda \
    GPUPROBE_PACKAGES=/packages /source/scripts/package deb

FROM debian:12-slim
# The slim image would leave out the licence notices, with the rest of /usr/share/doc.
RUN --mount=from=build,source=/packages,target=/packages \
    apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
       -o 'Dpkg::Options::=--path-include=/usr/share/doc/gpuprobe/*' ca-certificates /packages/*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 /var/lib/gpuprobe
ENV GPUPROBE_HOME=/var/lib/gpuprobe
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
# GKE mounts the driver here, and does not tell the dynamic linker.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
VOLUME /var/lib/gpuprobe
USER 65532:65532
ENTRYPOINT ["gpuprobed"]
