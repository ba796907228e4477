# shellcheck shell=bash
# ./dev demo: a real server and client, from registering a spec to refusing a tensor.

build release programs
PATH=$ROOT/build/bin:$PATH

temp_directory=$(mktemp -d)
: >"$temp_directory/log"
tilecast-server --listen 127.0.0.1:0 --registry "$temp_directory/specs.db" 2>"$temp_directory/log" &
server_pid=$!
trap 'kill "$server_pid" 2>/dev/null || true; wait; rm -rf "$temp_directory"' EXIT

TILECAST_SERVER=
until [[ $TILECAST_SERVER ]]; do
  kill -0 "$server_pid" 2>/dev/null || fail "the server did not start:"$'\n'"$(<"$temp_directory/log")"
  sleep 0.05
  TILECAST_SERVER=$(sed -n 's/.*listening on \([0-9.:]*\).*/\1/p' "$temp_directory/log")
done
export TILECAST_SERVER
printf '\nA server is listening on %s, with a temporary registry.\n' "$TILECAST_SERVER"

# run_step TITLE COMMAND STATUS TEXT: prints and runs COMMAND, and checks its status and output.
run_step() {
  local title=$1 command=$2 expected_status=$3 expected_text=$4 output status=0
  printf '\n# %s\n$ %s\n' "$title" "$command"
  output=$(eval "$command" 2>&1) || status=$?
  echo "$output"
  ((status == expected_status)) || fail "the command exited with $status; expected $expected_status"
  [[ $output == *"$expected_text"* ]] || fail "expected the output to contain: $expected_text"
}

run_step "Register a spec: any number of rows of three floats, each from -1 to 1." \
  "tilecast spec register --name action --dtype float32 --shape -1,3 --min -1 --max 1" \
  0 "action  1        float32  [-1, 3]"

run_step "Tile a tensor." \
  "tilecast tile '[[1,2,3],[4,5,6]]' --multiples 2,2" \
  0 $'[[1 2 3 1 2 3]\n [4 5 6 4 5 6]\n [1 2 3 1 2 3]\n [4 5 6 4 5 6]]'

run_step "Check a tensor against the spec, and cast it." \
  "tilecast cast '[[0.123456, -0.5, 1]]' --spec action --to float16" \
  0 "[[ 0.1235 -0.5     1.    ]]"

run_step "A tensor that is out of bounds is refused." \
  "tilecast cast '[[0.5, 2, 0], [0, 0, -7]]' --spec action --to float16" \
  1 "element [0, 1] is 2, above the maximum 1"

image='[[[255,0,0],[0,255,0]],[[0,0,255],[128,128,128]]]'
run_step "Preprocess a 2x2 RGB image: uint8 HWC to normalized float32 channels-first." \
  "tilecast transform '$image' --dtype uint8 \\
    --cast float32 --divide 255 --subtract 0.485,0.456,0.406 --divide 0.229,0.224,0.225 \\
    --transpose 2,0,1" \
  0 "[[[ 2.2489083  -2.117904  ]"

run_step "With --local, the same engine runs in the command's own process." \
  "tilecast --local transform '[[1,2,3],[4,5,6]]' --slice :,1: --reverse -1 --clip ,5" \
  0 $'[[3 2]\n [5 5]]'

kill "$server_pid"
wait "$server_pid" || fail "the server did not stop cleanly:"$'\n'"$(<"$temp_directory/log")"
trap 'rm -rf "$temp_directory"' EXIT
printf '\nThe server has stopped. To start one of your own: ./dev serve\n'
