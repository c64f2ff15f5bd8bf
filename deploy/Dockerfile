# docker build -f deploy/Dockerfile -t gpuprobe .
# The image holds no CUDA: the NVIDIA container runtime mounts the node's driver into it.
FROM nvidia/cuda:13.0.0-devel-ubuntu24.04 AS build
COPY . /source
RUN /source/scripts/build && cmake --install /source/build --prefix /opt/gpuprobe --strip

FROM ubuntu:24.04
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libpq5 libsqlite3-0 \
       libnghttp2-14 libspdlog1.12 libgrpc++1.51t64 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/gpuprobe /usr/local
RUN ldconfig
USER 65532:65532
ENTRYPOINT ["gpuprobed"]
