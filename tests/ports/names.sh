#!/bin/bash
# names.sh HEADER OBJECT: the object exports exactly the functions that the header declares, and no symbol or
# macro, private ones included, can collide with a user's.
set -euo pipefail
header=$1 object=$2

declared() {
    gcc -E -P -x c "$header" | tr '\n;' ' \n' |
        sed -n 's/^[^(]*extern [^(]*[ *]\(tensor_[A-Za-z0-9_]*\) *(.*/\1/p' | sort -u |
        grep -vx tensor_cuda_init # which tensor_cuda.cuh defines
}

exported() {
    nm --defined-only --extern-only --format=just-symbols "$object" | sort -u
}

faults() {
    comm -13 <(declared) <(exported) | sed 's/^/exported but not declared: /'
    comm -23 <(declared) <(exported) | sed 's/^/declared but not defined: /'
    # The compiler's own labels, and statics inside functions, have a dot.
    nm --defined-only --format=just-symbols "$object" | awk '!/^tensor_|\./ { print "symbol without the prefix: " $0 }'
    # Under -ffast-math, shield_begin.inc borrows four of C's own names, and shield_end.inc gives them back.
    sed -n 's/^ *# *define  *\([A-Za-z0-9_]*\).*/\1/p' "$header" | grep -vxE 'static|isnan|isinf|isfinite' |
        awk '!/^(TENSOR|tensor)_/ || /__/ { print "macro without the prefix, or with two underscores: " $0 }'
}

! faults | grep .
