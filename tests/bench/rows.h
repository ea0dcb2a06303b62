/* The rows of the benchmark. A row names an op that ours.c and torch.cpp both list. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include "contestant.h"

typedef struct {
    const char *group, *title;
    double target; /* the least speed wanted, as a multiple of the faster peer's; 0 for none */
    bench_case work;
} bench_row;

/* clang-format off */
#define IN(...) {{__VA_ARGS__}, false}
#define TRANSPOSED(...) {{__VA_ARGS__}, true}
#define FLOAT32(op, ...) {#op, {__VA_ARGS__}, false}
#define FLOAT64(op, ...) {#op, {__VA_ARGS__}, true}

static const bench_row rows[] = {
    {"product", "1024x1024 @ 1024x1024", 0.9, FLOAT32(matmul, IN(1024, 1024), IN(1024, 1024))},
    {"product", "1024x1024 @ 1024x1024, float64", 0, FLOAT64(matmul, IN(1024, 1024), IN(1024, 1024))},
    {"product", "1024x1024ᵀ @ 1024x1024", 0, FLOAT32(matmul, TRANSPOSED(1024, 1024), IN(1024, 1024))},
    {"product", "1024x1024 @ 1024x1024ᵀ", 0, FLOAT32(matmul, IN(1024, 1024), TRANSPOSED(1024, 1024))},
    {"product", "511x777 @ 777x333", 0, FLOAT32(matmul, IN(511, 777), IN(777, 333))},
    {"product", "511x777 @ 777x333, float64", 0, FLOAT64(matmul, IN(511, 777), IN(777, 333))},
    {"product", "128x128 @ 128x128", 0, FLOAT32(matmul, IN(128, 128), IN(128, 128))},
    {"product", "64 times 64x64 @ 64x64", 0, FLOAT32(matmul, IN(64, 64, 64), IN(64, 64, 64))},

    {"thin", "32x256 @ 256x1024", 0, FLOAT32(matmul, IN(32, 256), IN(256, 1024))},
    {"thin", "32x256 @ 256x1024ᵀ", 0, FLOAT32(matmul, IN(32, 256), TRANSPOSED(256, 1024))},
    {"thin", "1024x32ᵀ @ 32x256", 0, FLOAT32(matmul, TRANSPOSED(1024, 32), IN(32, 256))},
    {"thin", "1x1024 @ 1024x1024", 0, FLOAT32(matmul, IN(1, 1024), IN(1024, 1024))},
    {"thin", "1024x1024 @ 1024", 0, FLOAT32(matmul, IN(1024, 1024), IN(1024))},
    {"thin", "dot of 1M", 0, FLOAT32(matmul, IN(1 << 20), IN(1 << 20))},
    {"thin", "linear 784 to 128, batch 64", 0, FLOAT32(linear, IN(64, 784), IN(128, 784), IN(128))},

    {"small", "add 4x4", 5, FLOAT32(add, IN(4, 4), IN(4, 4))},
    {"small", "view 4x4", 0, FLOAT32(view, IN(4, 4))},
    {"small", "4x4 @ 4x4", 0, FLOAT32(matmul, IN(4, 4), IN(4, 4))},

    {"elementwise", "add 64K", 1, FLOAT32(add, IN(1 << 16), IN(1 << 16))},
    {"elementwise", "add 16M", 1, FLOAT32(add, IN(1 << 24), IN(1 << 24))},
    {"elementwise", "exp 64K", 1, FLOAT32(exp, IN(1 << 16))},
    {"elementwise", "exp 16M", 1, FLOAT32(exp, IN(1 << 24))},
    {"elementwise", "tanh 64K", 0, FLOAT32(tanh, IN(1 << 16))},

    {"copy", "cast to half 64K", 1, FLOAT32(half, IN(1 << 16))},
    {"copy", "cast to half 16M", 1, FLOAT32(half, IN(1 << 24))},
    {"copy", "contiguous of 1024x1024ᵀ", 0, FLOAT32(contiguous, TRANSPOSED(1024, 1024))},

    {"reduce", "sum 64K", 1, FLOAT32(sum, IN(1 << 16))},
    {"reduce", "sum 16M", 1, FLOAT32(sum, IN(1 << 24))},
    {"reduce", "softmax 256x1000", 0, FLOAT32(softmax, IN(256, 1000))},
    {"reduce", "argmax 1M", 0, FLOAT32(argmax, IN(1 << 20))},
    {"reduce", "sort 64K", 0, FLOAT32(sort, IN(1 << 16))},
};
/* clang-format on */

#endif
