# shellcheck shell=bash
# ./dev deployment [PYTEST ARGS]: tests/deployment/, except the image's, which need a container engine.

# conda-forge has no promtool, so this unpacks the distribution's, which needs no root.
download_promtool() {
  local directory=$DEV/promtool
  local apt=(apt-get -qq -o "Dir::State::Lists=$directory/lists" -o "Dir::Cache=$directory/cache"
    -o "APT::Sandbox::User=$(id -un)")
  type -P apt-get >/dev/null || fail "put Prometheus's promtool on PATH"
  mkdir -p "$directory"/{lists/partial,cache}
  (
    cd "$directory/cache" || exit
    "${apt[@]}" update || true # An unreachable source may not be the one with promtool.
    # Before Debian 13 it was part of the server's package.
    "${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus
    dpkg-deb --fsys-tarfile prom*.deb | tar --extract --directory "$directory" ./usr/bin/promtool
  )
  rm -r "$directory"/{lists,cache}
}

./dev package
PATH=$PATH:$DEV/promtool/usr/bin
type -P promtool >/dev/null || download_promtool
use_environment deployment tools/deployment-environment.yml
use_postgres
use_python pytest

unset grpc_proxy http_proxy https_proxy # The name "tilecast" is on loopback here.
cd tests/deployment || exit
exec pytest --ignore test_image.py "$@"
