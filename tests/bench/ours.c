/* tensor.h as a contestant. */
#include "contestant.h"
#include "tensor.h"

#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif

/* X(name, call), on the inputs x[0], x[1], ... */
#define OPS(X)                                  \
    X(matmul, tensor_matmul(x[0], x[1]))        \
    X(linear, tensor_linear(x[0], x[1], x[2]))  \
    X(add, tensor_add(x[0], x[1]))              \
    X(view, tensor_view(x[0], TENSOR_DIMS(-1))) \
    X(exp, tensor_exp(x[0]))                    \
    X(tanh, tensor_tanh(x[0]))                  \
    X(half, tensor_half(x[0]))                  \
    X(sum, tensor_sum(x[0]))                    \
    X(softmax, tensor_softmax(x[0], -1))        \
    X(argmax, tensor_argmax(x[0]))              \
    X(contiguous, tensor_contiguous(x[0]))      \
    X(sort, sorted(x[0]))

static tensor_t *sorted(const tensor_t *t) {
    tensor_ranked ranked = tensor_sort(t, -1, false);
    tensor_release(ranked.indices);
    return ranked.values;
}

#define DEFINE(name, call)                           \
    static tensor_t *op_##name(tensor_t *const *x) { \
        return call;                                 \
    }
OPS(DEFINE)

#define ENTRY(name, call) {#name, op_##name},
static const struct {
    const char *name;
    tensor_t *(*call)(tensor_t *const *x);
} ops[] = {OPS(ENTRY)};

static tensor_t *(*current)(tensor_t *const *x);
static tensor_t *operands[BENCH_MAX_INPUTS];

const char *contestant_name(void) {
    static char name[100];
    snprintf(name, sizeof name, "tensor.h (%s kernels, %s)", tensor_cpu_capability(), COMPILER);
    return name;
}

bool contestant_prepare(const bench_case *work, const bench_array *inputs, int input_count, int threads) {
    tensor_set_num_threads(threads);
    for (int i = 0; i < input_count; i++) {
        tensor_dims shape = {inputs[i].dims, {0}}, strides = shape;
        memcpy(shape.at, inputs[i].shape, sizeof inputs[i].shape);
        memcpy(strides.at, inputs[i].strides, sizeof inputs[i].strides);
        /* Each library computes on memory from its own allocator. */
        tensor_t *wrapped = tensor_from_blob(inputs[i].data, shape, strides,
                                             work->is_double ? TENSOR_FLOAT64 : TENSOR_FLOAT32, NULL, NULL);
        tensor_release(operands[i]);
        operands[i] = tensor_clone(wrapped);
        tensor_release(wrapped);
    }
    current = NULL;
    for (size_t i = 0; i < sizeof ops / sizeof *ops; i++)
        if (strcmp(ops[i].name, work->op) == 0) current = ops[i].call;
    return current != NULL;
}

void contestant_run(int64_t calls) {
    while (calls-- > 0)
        tensor_release(current(operands));
}

double *contestant_result(int64_t *count) {
    tensor_t *result = current(operands);
    *count = tensor_numel(result);
    double *values = result ? malloc((size_t)*count * sizeof *values) : NULL;
    if (values) tensor_read(result, values, (size_t)*count, TENSOR_FLOAT64);
    tensor_release(result);
    if (!tensor_error()) return values;
    fprintf(stderr, "%s\n", tensor_error());
    free(values);
    return NULL;
}
