/* OpenBLAS as a contestant, or with USE_MKL defined, MKL. It takes part in matmul, through the routine that
 * suits the shapes. */
#define _POSIX_C_SOURCE 200809L
#include "contestant.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef USE_MKL
/* From mkl_service.h, which the package that PyTorch depends on lacks. */
typedef struct {
    int major, minor, update, patch;
    const char *status, *build, *processor, *platform;
} mkl_version;
void MKL_Get_Version(mkl_version *version);
void MKL_Set_Num_Threads(int threads);
#endif

/* Matrices, [batch, rows, columns]. */
typedef struct {
    const char *data;
    int batch, rows, columns, leading;
    CBLAS_TRANSPOSE transpose;
} matrices;

static matrices a, b;
static bool is_double;

static matrices matrices_of(const bench_array *array, bool is_left) {
    int last = array->dims - 1;
    int length = (int)array->shape[last];
    if (last == 0)
        return (matrices){array->data,          1,           is_left ? 1 : length, is_left ? length : 1,
                          is_left ? length : 1, CblasNoTrans};
    bool transposed = array->strides[last] != 1;
    return (matrices){array->data,
                      last == 2 ? (int)array->shape[0] : 1,
                      (int)array->shape[last - 1],
                      length,
                      (int)array->strides[transposed ? last : last - 1],
                      transposed ? CblasTrans : CblasNoTrans};
}

const char *contestant_describe(void) {
    static char text[200];
#ifdef USE_MKL
    mkl_version version;
    MKL_Get_Version(&version);
    snprintf(text, sizeof text, "%d.%d, kernels for %s", version.major, version.update, version.processor);
#else
    snprintf(text, sizeof text, "%.*s, %s kernels", (int)(strlen(OPENBLAS_VERSION) - strlen(" OpenBLAS  ")),
             &OPENBLAS_VERSION[strlen(" OpenBLAS ")], openblas_get_corename());
#endif
    return text;
}

int contestant_prepare(const bench_work *work) {
    if (strcmp(work->op, "matmul") != 0) return 0;
#ifdef USE_MKL
    MKL_Set_Num_Threads(work->threads);
#else
    openblas_set_num_threads(work->threads);
#endif
    is_double = work->inputs[0].dtype == BENCH_FLOAT64;
    a = matrices_of(&work->inputs[0], true);
    b = matrices_of(&work->inputs[1], false);
    return a.batch == b.batch;
}

/* The s or the d routine. */
#define BLAS(name, ...) (is_double ? cblas_d##name(__VA_ARGS__) : cblas_s##name(__VA_ARGS__))

/* out = matrix @ vector, or with `flip` its transpose. */
static void multiply_vector(void *out, const matrices *shape, const void *matrix, bool flip,
                            const void *vector) {
    bool stored_transposed = shape->transpose == CblasTrans;
    BLAS(gemv, stored_transposed ? CblasColMajor : CblasRowMajor, flip ? CblasTrans : CblasNoTrans,
         shape->rows, shape->columns, 1, matrix, shape->leading, vector, 1, 0, out, 1);
}

static void multiply_pair(void *out, const void *left, const void *right) {
    if (a.rows == 1 && b.columns == 1 && is_double)
        *(double *)out = cblas_ddot(a.columns, left, 1, right, 1);
    else if (a.rows == 1 && b.columns == 1)
        *(float *)out = cblas_sdot(a.columns, left, 1, right, 1);
    else if (a.rows == 1)
        multiply_vector(out, &b, right, true, left);
    else if (b.columns == 1)
        multiply_vector(out, &a, left, false, right);
    else
        BLAS(gemm, CblasRowMajor, a.transpose, b.transpose, a.rows, b.columns, a.columns, 1, left, a.leading,
             right, b.leading, 0, out, b.columns);
}

static size_t item_bytes(void) {
    return is_double ? sizeof(double) : sizeof(float);
}

static void *multiply(void) {
    size_t item = item_bytes(), bytes = item * a.rows * b.columns;
    void *out = NULL;
    bench_require(posix_memalign(&out, 64, bytes * a.batch) == 0, "out of memory");
    for (size_t i = 0; i < (size_t)a.batch; i++)
        multiply_pair((char *)out + i * bytes, a.data + i * item * a.rows * a.columns,
                      b.data + i * item * b.rows * b.columns);
    return out;
}

void contestant_run(int64_t calls) {
    while (calls-- > 0)
        free(multiply());
}

void contestant_send_results(void) {
    void *out = multiply();
    bench_send_result(is_double ? BENCH_FLOAT64 : BENCH_FLOAT32, out,
                      item_bytes() * a.batch * a.rows * b.columns);
    free(out);
}
