# shellcheck shell=bash
# ./dev bench [ARGS]: the driver in tests/bench/driver/, in a network namespace of its own.

install_peers() {
  use_tools
  (use_environment bench-triton tools/bench-triton-environment.yml) # Not on PATH.
  use_environment bench tools/bench-environment.yml
  install_python_packages "$DEV/bench" --requirements tools/bench-requirements.txt
  local install=(uv pip install --quiet --no-deps --python)
  # Triton's client requires an older ml_dtypes than tilecast's, for a dtype that is never sent.
  "${install[@]}" "$DEV/bench" tritonclient==2.76.0
  "${install[@]}" "$DEV/bench-triton" nvidia-pytriton==0.7.0 numpy==1.26.4 ml-dtypes==0.5.4
}

build release bench >&2
if [[ " $* " =~ \ (--no-peers|--help|-h)\  ]]; then
  # shellcheck disable=SC2119
  use_python
else
  install_peers
fi

# TensorFlow's server listens on every interface, so the namespace has only loopback. The private
# /dev/shm holds the tensor files and Triton's shared memory, and is freed when the run ends.
# Every contender gets the congestion control that tilecast selects for loopback.
unset http_proxy https_proxy grpc_proxy
PYTHONPATH=$ROOT/tests/bench PATH=$PATH:/usr/sbin exec unshare --map-root-user --net --mount sh -c \
  'ip link set lo up && echo reno >/proc/sys/net/ipv4/tcp_congestion_control &&
  mount -t tmpfs tmpfs /dev/shm && exec python -m driver "$@"' bench "$@"
