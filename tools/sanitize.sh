# shellcheck shell=bash
# ./dev sanitize [CTEST ARGS]: runs the C++ tests under ASan with UBSan.

use_tools
use_postgres
build asan all
ctest --test-dir build/asan --output-on-failure --parallel "$(nproc)" "$@"
