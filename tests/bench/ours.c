/* tensor.h as a contestant. */
#define _POSIX_C_SOURCE 200809L
#include "ours.h"

#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define COMPILER "clang %d.%d", __clang_major__, __clang_minor__
#else
#define COMPILER "gcc %d.%d", __GNUC__, __GNUC_MINOR__
#endif

tensor_t *x[BENCH_MAX_INPUTS];
int x_count;
int64_t arguments[BENCH_MAX_ARGUMENTS];
const tensor_dtype dtypes[BENCH_DTYPES] = {TENSOR_FLOAT32, TENSOR_FLOAT64, TENSOR_FLOAT16, TENSOR_BFLOAT16,
                                           TENSOR_INT64,   TENSOR_UINT8,   TENSOR_BOOL};

static const op *current;
static tensor_scope row;

static void *allocate_counted(size_t bytes, size_t alignment, void *user) {
    (void)user;
    void *block = NULL;
    bench_count_memory((int64_t)bytes);
    return posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, bytes) == 0 ? block
                                                                                                   : NULL;
}

static void free_counted(void *block, size_t bytes, void *user) {
    (void)user;
    bench_count_memory(-(int64_t)bytes);
    free(block);
}

/* A call that fails is quick, and must never be timed. */
static void stop(tensor_status status, const char *message, void *user) {
    (void)status;
    (void)user;
    bench_require(false, message);
}

static void start_library(void) {
    tensor_set_error_handler(stop, NULL);
    if (!bench_counts_memory()) return;
    tensor_set_allocator((tensor_allocator){allocate_counted, free_counted, NULL});
    tensor_set_cache_limit(0);
}

static const op *find(const char *name) {
    const op *tables[] = {operators, training_steps, models};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        for (const op *entry = tables[i]; entry->name; entry++)
            if (strcmp(entry->name, name) == 0) return entry;
    return NULL;
}

/* Each library computes on memory from its own allocator. */
static tensor_t *copy_of(const bench_array *input, bool with_autograd) {
    tensor_dims shape = {input->dims, {0}}, strides = shape;
    memcpy(shape.at, input->shape, sizeof input->shape);
    memcpy(strides.at, input->strides, sizeof input->strides);
    tensor_t *t = tensor_empty_strided(shape, strides, dtypes[input->dtype]);
    memcpy(tensor_data_ptr(t), input->data, input->bytes);
    return with_autograd && tensor_is_floating_point(t) ? tensor_requires_grad_(t, true) : t;
}

const char *contestant_describe(void) {
    static char text[100];
    char compiler[30];
    snprintf(compiler, sizeof compiler, COMPILER);
    snprintf(text, sizeof text, "%s, %s kernels", compiler, tensor_cpu_capability());
    return text;
}

int contestant_prepare(const bench_work *work) {
    const op *found = find(work->op);
    if (!found) return 0;
    if (current)
        tensor_scope_end(row);
    else
        start_library();
    current = found;
    row = tensor_scope_begin();
    tensor_set_num_threads(work->threads);
    tensor_set_grad_enabled(true);
    memcpy(arguments, work->arguments, sizeof arguments);
    for (x_count = 0; x_count < work->input_count; x_count++)
        x[x_count] = copy_of(&work->inputs[x_count], work->with_autograd);
    tensor_manual_seed(0);
    if (current->start) current->start();
    return 1;
}

void contestant_run(int64_t calls) {
    while (calls-- > 0) {
        tensor_scope call = tensor_scope_begin();
        current->call();
        tensor_scope_end(call);
    }
}

void contestant_send_results(void) {
    tensor_scope call = tensor_scope_begin();
    results found = current->call();
    for (int i = 0; i < BENCH_MAX_OUTPUTS && found.at[i]; i++) {
        tensor_t *dense = tensor_contiguous(found.at[i]);
        int dtype = 0;
        while (dtype < BENCH_DTYPES && dtypes[dtype] != tensor_dtype_of(dense))
            dtype++;
        size_t bytes = (size_t)(tensor_numel(dense) * tensor_element_size(dense));
        bench_send_result((bench_dtype)dtype, tensor_data_ptr(dense), bytes);
    }
    tensor_scope_end(call);
}
