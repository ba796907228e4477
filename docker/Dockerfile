# Build from the repository's root: ./dev image, or docker build -f docker/Dockerfile -t tilecast .

# Any Debian or Ubuntu with glibc 2.34 or later. The image takes its glibc from here.
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl libc6
WORKDIR /src
# The environment has a layer of its own, so that a change to the code does not download it again.
COPY environment.yml ./
COPY tools/environment.sh tools/
RUN ROOT=/src bash -euc 'source tools/environment.sh && use_build_environment'
COPY . .
RUN --mount=type=cache,target=/src/.dev/ccache docker/build.sh /image && mkdir /volume

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /volume /data
ENV PATH=/usr/bin \
    TILECAST_LISTEN=0.0.0.0:50051 \
    TILECAST_HEALTH_LISTEN=127.0.0.1:50052 \
    TILECAST_REGISTRY=/data/registry.db
USER 65532:65532
VOLUME /data
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["tilecast", "health", "--server", "127.0.0.1:50052"]
ENTRYPOINT ["tilecast-server"]
