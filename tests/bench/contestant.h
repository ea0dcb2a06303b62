/* What the benchmark asks of each library. A contestant is a program of its own: serve.c, and one file that
 * defines the four functions below. Changing this header recompiles libtorch's side, which is slow. */
#ifndef BENCH_CONTESTANT_H
#define BENCH_CONTESTANT_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BENCH_MAX_INPUTS 3
#define BENCH_MAX_DIMS 4

typedef struct {
    int64_t shape[BENCH_MAX_DIMS]; /* up to the first 0; an input without any does not exist */
    bool transposed;               /* the last two axes are swapped in memory */
} bench_input;

/* One call to time. It travels through a pipe, so it holds no pointers. */
typedef struct {
    char op[24];
    bench_input inputs[BENCH_MAX_INPUTS];
    bool is_double;
} bench_case;

/* An input, ready to be wrapped. Its elements are uniform in [-1, 1), and the same for every contestant. */
typedef struct {
    void *data;
    int dims;
    int64_t shape[BENCH_MAX_DIMS], strides[BENCH_MAX_DIMS];
} bench_array;

/* The library's name and version. */
const char *contestant_name(void);
/* False if the library has no such op. The arrays last until the next call. */
bool contestant_prepare(const bench_case *work, const bench_array *inputs, int input_count, int threads);
/* Calls the op so many times. Each call allocates its result and frees it. */
void contestant_run(int64_t calls);
/* Calls it once more, and gives the result in row-major order, in memory from malloc. */
double *contestant_result(int64_t *count);

#ifdef __cplusplus
}
#endif

#endif
