/* What the benchmark asks of each library. A contestant is a program of its own: serve.c, and the files that
 * define the functions below. Changing this header recompiles libtorch's side, which is slow. */
#ifndef BENCH_CONTESTANT_H
#define BENCH_CONTESTANT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { BENCH_MAX_INPUTS = 16, BENCH_MAX_OUTPUTS = 3, BENCH_MAX_DIMS = 6, BENCH_MAX_ARGUMENTS = 4 };

/* In the order of DTYPES in arrays.py. */
typedef enum {
    BENCH_FLOAT32,
    BENCH_FLOAT64,
    BENCH_FLOAT16,
    BENCH_BFLOAT16,
    BENCH_INT64,
    BENCH_UINT8,
    BENCH_BOOL,
    BENCH_DTYPES
} bench_dtype;

typedef struct {
    void *data;
    size_t bytes; /* from the first element to the last */
    bench_dtype dtype;
    int dims;
    int64_t shape[BENCH_MAX_DIMS], strides[BENCH_MAX_DIMS];
} bench_array;

typedef struct {
    const char *op;
    int64_t arguments[BENCH_MAX_ARGUMENTS]; /* an axis, a dtype or a size: the op knows which */
    const bench_array *inputs;
    int input_count, threads;
    bool with_autograd; /* the floating inputs require gradients */
    int variant;        /* which of the library's ways to do it; the benchmark keeps the fastest */
} bench_work;

/* The library's version and kernels. */
const char *contestant_describe(void);
/* Gives the number of variants, which is 0 if the library has no such op. The inputs outlast the work. */
int contestant_prepare(const bench_work *work);
/* Calls the op so many times. Each call allocates its results and frees them. */
void contestant_run(int64_t calls);
/* Calls it once, and passes each result to bench_send_result. */
void contestant_send_results(void);

/* serve.c defines the rest. */

/* The elements are in row-major order. */
void bench_send_result(bench_dtype dtype, const void *data, size_t bytes);
/* Ends the program with the message, unless the condition holds. */
void bench_require(bool condition, const char *message);
/* True in a process that was started to measure memory. It reports each change, from any thread. */
bool bench_counts_memory(void);
void bench_count_memory(int64_t change);

#ifdef __cplusplus
}
#endif

#endif
