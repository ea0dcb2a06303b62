#!/bin/sh
# Runs each suite given, shows its failures and skips, and ends with the totals. RUNNER, if set, is the
# emulator that starts them.
passed=0 failed=0 skipped=0
for program in "$@"; do
    output=$($RUNNER "$program" -v 2>&1)
    status=$?
    counts=$(printf '%s\n' "$output" | sed -n 's/^Pass: \([0-9]*\), fail: \([0-9]*\), skip: \([0-9]*\).*/\1 \2 \3/p')
    read -r passes failures skips <<END
${counts:-0 0 0}
END
    # A crash, or a sanitizer's report at exit, fails a suite whatever it counted.
    if [ "$failures" -eq 0 ] && { [ "$status" -ne 0 ] || [ -z "$counts" ]; }; then failures=1; fi
    if [ "$failures" -gt 0 ]; then
        printf '%s\n' "$output" | grep -v '^PASS '
    else
        printf '%s\n' "$output" | grep '^SKIP '
    fi
    printf '%-24s pass %s, fail %s, skip %s\n' "${program##*/}" "$passes" "$failures" "$skips"
    passed=$((passed + passes)) failed=$((failed + failures)) skipped=$((skipped + skips))
done
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ]
