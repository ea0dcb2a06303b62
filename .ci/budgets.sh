#!/bin/bash
# Prints what the header costs to compile with gcc -O2. Only the size can fail, as times vary by machine.
set -euo pipefail
most_bytes=1500000
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo '#include "tensor.h"' > "$work/user.c"

TIMEFORMAT='implementation: %R s (budget 30 s)'
rm -f build/tensor.o
time make --silent CC=gcc CFLAGS=-O2 build/tensor.o
TIMEFORMAT='declarations:   %R s (budget 0.1 s)'
time gcc -O2 -I. -c "$work/user.c" -o "$work/declarations.o"
bytes=$(size build/tensor.o | awk 'NR == 2 { print $1 + $2 }')
echo "code and data:  $bytes bytes (budget $most_bytes)"
[ "$bytes" -le "$most_bytes" ]
