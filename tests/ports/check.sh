#!/bin/sh
# check.sh COMMAND...: counts a command as one test, which passes if the command succeeds.
if "$@"; then
    echo "1 passed, 0 failed, 0 skipped"
else
    echo "FAIL $*"
    echo "0 passed, 1 failed, 0 skipped"
    exit 1
fi
