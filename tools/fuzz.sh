# shellcheck shell=bash
# ./dev fuzz [SECONDS]: each libFuzzer target for that long, or else a short run with a fixed seed.
# What they find is kept in build/fuzz/corpus/, and an input that fails in build/fuzz/.

use_tools
build fuzz fuzzers
cd build/fuzz || exit
if (($# > 0)); then
  length=(-max_total_time="$1")
else
  length=(-seed=1 -runs=20000)
  rm -rf corpus
fi
bin/write_seeds corpus
for target in tensor request upload spec; do
  "bin/${target}_fuzzer" "${length[@]}" -max_len=2048 -timeout=30 "corpus/$target" 2>"$target.log" ||
    fail "the $target fuzzer found a fault:"$'\n'"$(tail -n 60 "$target.log")"
  echo "$target: $(tail -n 1 "$target.log")"
done
