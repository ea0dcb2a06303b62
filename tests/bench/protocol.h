/* What the benchmark and a contestant say to each other over the contestant's standard input and output. */
#ifndef BENCH_PROTOCOL_H
#define BENCH_PROTOCOL_H

#include "contestant.h"

#include <stdio.h>
#include <stdlib.h>

#define BENCH_NAME_BYTES 120

typedef enum {
    BENCH_NAME,    /* answered by BENCH_NAME_BYTES of text */
    BENCH_PREPARE, /* by a bool: whether the library has the op */
    BENCH_RESULT,  /* by an int64_t count, and so many doubles */
    BENCH_TIME     /* by a double: the seconds that one call takes */
} bench_verb;

typedef struct {
    bench_verb verb;
    bench_case work;
    int threads;
} bench_request;

static inline void bench_require(bool condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "bench: %s\n", problem);
    exit(EXIT_FAILURE);
}

static inline void bench_send(FILE *stream, const void *data, size_t bytes) {
    bench_require(fwrite(data, 1, bytes, stream) == bytes && fflush(stream) == 0, "a pipe closed early");
}

#endif
