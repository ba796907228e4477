# shellcheck shell=bash
# ./dev lint [FILES]: every linter, or with FILES only the C++ ones on those. Warnings are errors.

use_tools

tracked() { git ls-files --cached --others --exclude-standard "$@"; }

lint_cpp() {
  clang-format --dry-run --Werror "$@"
  build lint schemas
  printf '%s\n' "$@" | sed -n '/\.cc$/p' |
    xargs --no-run-if-empty --max-args=1 --max-procs="$(nproc)" \
      clang-tidy --quiet -p build/lint --extra-arg=-Wno-unknown-warning-option \
      --extra-arg=-isystem"$DEV/build/include"
}

lint_python() {
  use_python ruff mypy types-grpcio types-protobuf
  ruff format --check --quiet
  ruff check --quiet
  local mypy=(mypy --strict --no-error-summary --cache-dir "$DEV/mypy")
  "${mypy[@]}" client/python/src
  "${mypy[@]}" --ignore-missing-imports tests/bench/driver # The peers are not installed for this.
}

lint_examples() {
  use_example_toolchains
  (
    cd client/examples/go || exit
    gofmt main.go | diff main.go -
    buf generate
    go vet .
  )
  mvn --quiet --batch-mode --file client/examples/java compile # With -Xlint:all, as errors.
  node --check client/examples/node/main.js
}

if (($# > 0)); then
  lint_cpp "$@"
  exit
fi

buf lint proto
buf format --diff --exit-code proto
mapfile -t scripts < <(tracked dev .ci/run '*.sh')
shellcheck --external-sources "${scripts[@]}"
lint_python
lint_examples
mapfile -t sources < <(tracked '*.cc' '*.h')
lint_cpp "${sources[@]}"
echo "Lint found nothing."
