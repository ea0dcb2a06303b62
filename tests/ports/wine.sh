#!/bin/sh
# wine.sh PROGRAM ARGUMENTS: runs a Windows program in its own folder, with wine's files beside it.
cd "$(dirname "$1")" || exit 1
program=${1##*/}
shift
export LC_ALL=C.UTF-8 WINEPREFIX="$PWD/wine" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe="
# Through a file, as wine's services would otherwise hold the caller's pipe until they time out.
wine "$program" "$@" > "$program.log" 2>&1
status=$?
tr -d '\r' < "$program.log"
exit $status
