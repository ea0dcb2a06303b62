#!/bin/sh
# breaks.sh HEADER RECORD: plants each kind of break in a copy of the header, and expects record.py to name it.
header=$1 record=$2 passed=0 failed=0
copy=$(mktemp)
trap 'rm -f "$copy"' EXIT

expect() { # an edit for sed, and what the report must say
    sed "$1" "$header" > "$copy"
    if report=$(python3 "${0%/*}/record.py" "$copy" "$record"); then report=; fi
    case $report in
    *"$2"*) passed=$((passed + 1)) ;;
    *) echo "FAIL: the record misses $1" && failed=$((failed + 1)) ;;
    esac
}

expect '/^TENSOR_API .*tensor_relu(/d' 'tensor_relu('
expect 's/tensor_size(const tensor_t \*t, int dim);/tensor_size(const tensor_t *t, long dim);/' 'tensor_size('
expect 's/int dim0, int dim1);/int dim1, int dim0);/' 'tensor_transpose('
expect 's/bool shuffle, drop_last, pin_memory;/bool drop_last, shuffle, pin_memory;/' 'bool shuffle'
expect 's/^    TENSOR_OK,/    TENSOR_OK, TENSOR_ERROR_NEW,/' 'TENSOR_ERROR_ARGUMENT = 1'
expect '/^#define TENSOR_NO_DIMS/d' 'macro TENSOR_NO_DIMS'
expect 's/^TENSOR_API .*tensor_snprint(.*/#ifndef TENSOR_NO_STDIO\n&\n#endif/' 'tensor_snprint('
expect 's/^TENSOR_API void tensor_shutdown(void);/& TENSOR_API void tensor_accident(void);/' 'tensor_accident('

echo "$passed passed, $failed failed, 0 skipped"
[ "$failed" -eq 0 ]
