# shellcheck shell=bash
# The pinned environments, and building in them. Sourced by ./dev, which sets ROOT.

DEV=$ROOT/.dev
MICROMAMBA_RELEASE=${MICROMAMBA_RELEASE:-https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0}

fail() {
  echo "dev: $*" >&2
  exit 1
}

download_micromamba() {
  local platform checksum
  case $(uname -sm) in
    "Linux x86_64")
      platform=linux-64
      checksum=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
      ;;
    "Linux aarch64")
      platform=linux-aarch64
      checksum=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7
      ;;
    *) fail "tilecast builds on Linux, on x86-64 or 64-bit Arm; this is $(uname -sm)" ;;
  esac
  local url=$MICROMAMBA_RELEASE/micromamba-$platform partial=$DEV/micromamba.partial
  echo "Downloading $url" >&2
  curl --fail --silent --show-error --location --retry 3 --output "$partial" "$url" ||
    fail "cannot download micromamba; put micromamba, mamba or conda on PATH instead"
  sha256sum --check --status <<<"$checksum  $partial" ||
    fail "$url does not have the expected SHA-256, so it was not run"
  chmod +x "$partial"
  mv "$partial" "$DEV/micromamba"
}

# use_environment NAME FILE: puts .dev/NAME first on PATH, creating it if FILE has changed.
use_environment() {
  local prefix=$DEV/$1 file=$ROOT/$2 installer
  # An environment embeds its own path, so a moved one is recreated too.
  local stamp=$prefix/.made-from expected_stamp
  expected_stamp=$(echo "$prefix" && cat "$file")
  if [[ ! -f $stamp || $(<"$stamp") != "$expected_stamp" ]]; then
    echo "Creating the environment in $2" >&2
    rm -rf "$prefix"
    mkdir -p "$DEV"
    if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
      installer=$DEV/micromamba
      [[ -x $installer ]] || download_micromamba
      export MAMBA_ROOT_PREFIX=$DEV/mamba
    fi
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
      "$installer" env create --prefix "$prefix" --file "$file" >"$prefix.log" 2>&1 ||
      fail "$installer could not create it:"$'\n'"$(tail -n 30 "$prefix.log")"
    echo "$expected_stamp" >"$stamp"
  fi
  PATH=$prefix/bin:$PATH
}

use_build_environment() {
  use_environment build environment.yml
  PATH=$DEV/build/$(uname -m)-conda-linux-gnu/bin:$PATH # Where CMake finds ar and strip.
  export CC=$DEV/build/bin/gcc CXX=$DEV/build/bin/g++
  export CMAKE_PREFIX_PATH=$DEV/build CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=$DEV/ccache
}

use_tools() {
  use_environment tools tools/environment.yml
  use_build_environment
}

use_postgres() {
  use_environment postgres tools/postgres-environment.yml
}

# install_python_packages PREFIX PACKAGE...: installs the Python client (editable) and the packages,
# at the versions in tools/constraints.txt.
install_python_packages() {
  local prefix=$1
  shift
  uv pip install --quiet --python "$prefix" --editable "$ROOT/client/python" \
    --constraints "$ROOT/tools/constraints.txt" "$@"
}

# use_python PACKAGE...: puts .dev/python first on PATH, with the Python client and the packages.
# It never removes a package, so commands can share the environment.
use_python() {
  local prefix=$DEV/python
  use_tools
  if [[ ! $prefix/pyvenv.cfg -nt $DEV/tools/.made-from ]]; then
    uv venv --quiet --clear --python "$DEV/tools/bin/python" "$prefix"
  fi
  install_python_packages "$prefix" "$@"
  PATH=$prefix/bin:$PATH
}

# require_program PROGRAM PRODUCT: fails unless PROGRAM is on PATH.
require_program() {
  type -P "$1" >/dev/null || fail "$1 is not on PATH; client/examples/ requires $2 or later"
}

# The toolchains come from PATH. go.mod, pom.xml and package.json enforce their versions.
use_example_toolchains() {
  require_program go "Go 1.27"
  require_program java "Java 25"
  require_program mvn "Maven 3.10"
  require_program node "Node.js 26"
  require_program npm "Node.js 26"
}

# build PRESET TARGET...: configures if necessary, then builds in build/ or build/PRESET.
build() {
  local preset=$1 directory=$ROOT/build
  shift
  [[ $preset == release ]] || directory+=/$preset
  use_build_environment
  mkdir -p "$directory"
  (
    flock 9 # Two builds in one directory would corrupt it.
    cd "$ROOT" || exit
    if [[ ! $directory/build.ninja -nt $DEV/build/.made-from ||
      ! $directory/build.ninja -nt CMakePresets.json ]]; then
      cmake --preset "$preset" --fresh --log-level=WARNING >/dev/null
    fi
    cmake --build "$directory" --parallel "$(nproc)" --target "$@"
  ) 9>"$directory/.lock"
}
