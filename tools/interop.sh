# shellcheck shell=bash
# ./dev interop [PYTEST ARGS]: tests/interop/, against servers that the tests start themselves.
# Without arguments it also runs the Python client's tests on Python 3.15, which TensorFlow lacks.

test_packages=(pandas pillow polars pyarrow pytest)

use_example_toolchains
build release programs
(use_environment pytorch tools/pytorch-environment.yml) # Only test_pytorch.py uses it: not on PATH.
use_python "${test_packages[@]}" tensorflow-cpu
PATH=$ROOT/build/bin:$PATH

pytest "$@"

if (($# == 0)); then
  uv venv --quiet --clear --python 3.15 "$DEV/python3.15"
  install_python_packages "$DEV/python3.15" "${test_packages[@]}"
  "$DEV/python3.15/bin/pytest" tests/interop/test_python_*.py
fi
