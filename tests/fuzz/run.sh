#!/bin/sh
# run.sh SECONDS PROGRAM...: fuzzes with each in turn, and ends with the totals.
#
# Each line of seeds/NAME.txt is an input, with printf's escapes. The corpus grows beside the program, and an
# input that fails is left there too; give it to the program to see it fail again.
seconds=$1 passed=0 failed=0
shift
for program in "$@"; do
    corpus=$program.corpus log=$program.log line=0
    mkdir -p "$corpus"
    while IFS= read -r seed; do
        line=$((line + 1))
        printf '%b' "$seed" > "$corpus/seed-$line"
    done < "$(dirname "$0")/seeds/${program##*/fuzz_}.txt"

    if "$program" -max_total_time="$seconds" -timeout=10 -max_len=2048 -rss_limit_mb=1024 -malloc_limit_mb=64 \
        -artifact_prefix="$program." "$corpus" > "$log" 2>&1; then
        passed=$((passed + 1))
        printf '%-24s %s\n' "${program##*/}" "$(tail -n 1 "$log")"
    else
        failed=$((failed + 1))
        grep -v '^#[0-9]*	' "$log"
    fi
done
echo "$passed passed, $failed failed, 0 skipped"
[ "$failed" -eq 0 ]
