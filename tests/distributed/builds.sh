#!/bin/sh
# Builds the program in docs/distributed.md as its reader would, runs it in two processes, and reports as a
# suite does. distributed.mk fills the environment.
passed=0 failed=0 skipped=0
program=$OUTPUT/manual
warnings="-Wall -Wextra -Werror"
sed -n '/^```c mpi$/,/^```$/p' docs/distributed.md | grep -v '^```' > "$program.c"

check() {
    if "$1"; then passed=$((passed + 1)); else echo "FAIL $1" && failed=$((failed + 1)); fi
}

learns() {
    mpirun -n 2 "$program" | grep -F "$(sed -n 's|.*/\* => \(.*\) \*/|\1|p' "$program.c")"
}

with_the_joined_header() {
    $CC -std=c99 $warnings -Wpedantic -DTENSOR_NO_SIMD -I"${JOINED%tensor.h}." $MPI_CFLAGS "$program.c" \
        -lm -pthread $MPI_LIBS -o "$program" && learns
}

# nvcc reads the parts as CUDA, and the C compiler reads nccl.h too. The program keeps to the CPU.
with_nvcc_and_nccl() {
    flags="-Isrc -DTENSOR_MPI= -DTENSOR_NCCL -DOMPI_SKIP_MPICXX $MPI_CFLAGS"
    printf '#include "%s"\n' $MPI_SOURCES | sed 's|"src/|"|' > "$program-parts.cu"
    $NVCC $flags -x c -Xcompiler -Wall,-Wextra,-Werror -c src/data/nccl.c -o "$program-nccl.o" &&
        $NVCC $flags -std=c++17 -arch=sm_75 -Werror all-warnings -c "$program-parts.cu" -o "$program-parts.o" &&
        $CC -Isrc -DTENSOR_IMPLEMENTED -c "$program.c" -o "$program.o" &&
        $NVCC -arch=sm_75 -forward-unknown-to-host-compiler "$program.o" "$program-parts.o" $LINK -lnccl \
            $MPI_LIBS -o "$program" && learns
}

check with_the_joined_header
if [ -z "$SANITIZE" ] && echo '#include <nccl.h>' | $NVCC -x c -E - > /dev/null 2>&1; then
    check with_nvcc_and_nccl
else
    echo "SKIP with_nvcc_and_nccl: it needs nvcc and NCCL, and no sanitizer" && skipped=1
fi
echo "Pass: $passed, fail: $failed, skip: $skipped."
