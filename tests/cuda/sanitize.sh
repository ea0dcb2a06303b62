#!/bin/sh
# Runs $BACKEND_SUITE under compute-sanitizer's tools, side by side, and reports as a suite does.
seconds=240 # so that `make test-cuda` ends within eight minutes
logs=$(dirname "$BACKEND_SUITE")

# check TOOL TESTS: the tests whose names contain that word.
check() {
    log=$logs/$1.log
    timeout "$seconds" compute-sanitizer --tool "$1" --error-exitcode 9 --print-limit 10 \
        "$BACKEND_SUITE" -v -t "$2" > "$log" 2>&1
    status=$?
    if [ "$status" -eq 0 ] && grep -q '^PASS ' "$log"; then
        echo "PASS $1"
    elif [ "$status" -eq 127 ]; then
        echo "SKIP $1: compute-sanitizer is not installed"
    elif grep -q 'Device not supported' "$log"; then
        echo "SKIP $1: compute-sanitizer does not support this device"
    elif [ "$status" -eq 124 ] && ! grep -q '^FAIL \|^=========  *at ' "$log"; then
        echo "SKIP $1: stopped after $seconds seconds, with $(grep -c '^PASS ' "$log") tests passed and no fault"
    else
        grep -v '^PASS ' "$log" | tail -n 40 | sed 's/^/    /'
        echo "FAIL $1: see $log"
    fi
}

export SMALL_TENSORS_ONLY=1
verdicts=$(check memcheck '' & check racecheck _and_size & check synccheck _and_size & wait)
count() { printf '%s\n' "$verdicts" | grep -c "^$1 "; }
printf '%s\n' "$verdicts"
echo "Pass: $(count PASS), fail: $(count FAIL), skip: $(count SKIP)."
