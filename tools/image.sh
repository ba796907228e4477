# shellcheck shell=bash
# ./dev image [BUILD FLAGS]: builds the image "tilecast" with Docker, Podman or Buildah.
# ./dev image --test [PYTEST ARGS]: tests the image that was built, with Docker or Podman.

find_engine() {
  local engine
  for engine; do
    # Docker's client is often installed without its daemon.
    if "$engine" info &>/dev/null; then
      echo "$engine"
      return
    fi
  done
  fail "no container engine is installed and running; expected one of: $*"
}

if [[ ${1:-} == --test ]]; then
  CONTAINER_ENGINE=${CONTAINER_ENGINE:-$(find_engine docker podman)}
  export CONTAINER_ENGINE
  use_python pytest
  exec pytest tests/deployment/test_image.py "${@:2}"
fi

engine=${CONTAINER_ENGINE:-$(find_engine docker podman buildah)}
# For Podman and Buildah: their own format has no health check, and Buildah keeps no layers.
export BUILDAH_FORMAT=docker BUILDAH_LAYERS=true
exec "$engine" build --file docker/Dockerfile --tag tilecast "$@" .
