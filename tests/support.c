/* Fixtures and comparisons for the suites. */
#define _POSIX_C_SOURCE 200809L
#include "support.h"

const tensor_dtype all_dtypes[10] = {TENSOR_BOOL,    TENSOR_UINT8,  TENSOR_INT8,    TENSOR_INT16,
                                     TENSOR_INT32,   TENSOR_INT64,  TENSOR_FLOAT16, TENSOR_BFLOAT16,
                                     TENSOR_FLOAT32, TENSOR_FLOAT64};
const tensor_dtype floating_dtypes[4] = {TENSOR_FLOAT16, TENSOR_BFLOAT16, TENSOR_FLOAT32, TENSOR_FLOAT64};

/* ---- The allocator ---- */

static long allocations;
static long allocations_allowed = -1;

static void *allocate(size_t bytes, size_t alignment, void *user) {
    (void)user;
    if (allocations_allowed == 0) return NULL;
    if (allocations_allowed > 0) allocations_allowed--;
    __atomic_add_fetch(&allocations, 1, __ATOMIC_RELAXED);
#ifdef _WIN32
    return _aligned_malloc(bytes, alignment);
#else
    void *block = NULL;
    return posix_memalign(&block, alignment, bytes) == 0 ? block : NULL;
#endif
}

static void deallocate(void *block, size_t bytes, void *user) {
    (void)bytes;
    (void)user;
#ifdef _WIN32
    _aligned_free(block);
#else
    free(block);
#endif
}

void fail_allocation(long after) {
    tensor_set_cache_limit(after < 0 ? (size_t)1 << 30 : 0);
    allocations_allowed = after;
}

long system_allocations(void) {
    return allocations;
}

bool allocator_caches(void) {
#ifdef SANITIZE
    return false;
#else
    return true;
#endif
}

/* ---- Fixtures ---- */

static tensor_scope test_scope;
static int default_threads;

static void before_test(void *unused) {
    (void)unused;
    tensor_clear_error();
    tensor_manual_seed(0);
    test_scope = tensor_scope_begin();
}

static void after_test(void *unused) {
    (void)unused;
    tensor_scope_end(test_scope);
    fail_allocation(-1);
    tensor_set_grad_enabled(true);
    tensor_set_default_dtype(TENSOR_FLOAT32);
    tensor_set_num_threads(default_threads);
    tensor_memory stats = tensor_memory_stats(TENSOR_CPU);
    if (stats.live_objects == 0 && stats.live_bytes == 0) return;
    printf("FAIL: that test leaked %zu objects and %zu bytes\n", stats.live_objects, stats.live_bytes);
    exit(EXIT_FAILURE);
}

void isolate_tests(void) {
    default_threads = tensor_get_num_threads();
    tensor_set_allocator((tensor_allocator){allocate, deallocate, NULL});
    SET_SETUP(before_test, NULL);
    SET_TEARDOWN(after_test, NULL);
}

tensor_t *floats(const char *literal) {
    return tensor_literal(literal, TENSOR_FLOAT32);
}

tensor_t *doubles(const char *literal) {
    return tensor_literal(literal, TENSOR_FLOAT64);
}

tensor_t *int64s(const char *literal) {
    return tensor_literal(literal, TENSOR_INT64);
}

tensor_t *bools(const char *literal) {
    return tensor_literal(literal, TENSOR_BOOL);
}

tensor_t *variable(const char *literal) {
    return tensor_literal(literal, TENSOR_FLOAT64 | TENSOR_REQUIRES_GRAD);
}

tensor_t *random_variable(tensor_dims shape) {
    return tensor_randn(shape, TENSOR_FLOAT64 | TENSOR_REQUIRES_GRAD);
}

tensor_t *counting(tensor_dims shape, tensor_options options) {
    int64_t count = 1;
    for (int axis = 0; axis < shape.count; axis++)
        count *= shape.at[axis];
    tensor_t *numbers = tensor_view(tensor_arange_int(0, count, 1, TENSOR_INT64), shape);
    return tensor_to(tensor_clone(numbers), options);
}

void count_call(void *calls) {
    ++*(int *)calls;
}

/* ---- Comparisons ---- */

static bool report_failed_call(void) {
    printf("a call failed: %s\n", tensor_error() ? tensor_error() : "(and set no error)");
    return false;
}

bool dims_match(tensor_dims expected, tensor_dims got) {
    if (expected.count < 0 || got.count < 0) return report_failed_call();
    if (expected.count == got.count && memcmp(expected.at, got.at, (size_t)got.count * sizeof got.at[0]) == 0)
        return true;
    char texts[2][400];
    tensor_snprint_dims(texts[0], sizeof texts[0], expected);
    tensor_snprint_dims(texts[1], sizeof texts[1], got);
    printf("expected %s, got %s\n", texts[0], texts[1]);
    return false;
}

/* The elements in row-major order as `dtype`, in memory that belongs to the scope. */
static const void *elements_of(const tensor_t *t, tensor_dtype dtype) {
    tensor_t *copy = tensor_empty(tensor_shape(t), dtype);
    void *data = tensor_data_ptr(copy);
    return data && tensor_read(t, data, (size_t)tensor_numel(t), dtype) ? data : NULL;
}

static bool reals_match(const double *expected, const double *got, int64_t count, double tolerance) {
    if (!expected || !got) return report_failed_call();
    for (int64_t index = 0; index < count; index++) {
        double a = expected[index];
        double b = got[index];
        if (a == b || (isnan(a) && isnan(b)) || (isfinite(a) && fabs(a - b) <= tolerance * (1 + fabs(a))))
            continue;
        printf("element %lld: expected %.17g, got %.17g\n", (long long)index, a, b);
        return false;
    }
    return true;
}

static bool integers_match(const int64_t *expected, const int64_t *got, int64_t count) {
    if (!expected || !got) return report_failed_call();
    for (int64_t index = 0; index < count; index++) {
        if (expected[index] == got[index]) continue;
        printf("element %lld: expected %lld, got %lld\n", (long long)index, (long long)expected[index],
               (long long)got[index]);
        return false;
    }
    return true;
}

bool tensors_match(const tensor_t *expected, const tensor_t *got, double tolerance) {
    if (!dims_match(tensor_shape(expected), tensor_shape(got))) return false;
    if (tensor_dtype_of(expected) != tensor_dtype_of(got)) {
        printf("expected %s, got %s\n", tensor_dtype_name(tensor_dtype_of(expected)),
               tensor_dtype_name(tensor_dtype_of(got)));
        return false;
    }
    tensor_scope scope = tensor_scope_begin();
    int64_t count = tensor_numel(got);
    bool match =
        tensor_is_floating_point(got)
            ? reals_match(elements_of(expected, TENSOR_FLOAT64), elements_of(got, TENSOR_FLOAT64), count,
                          tolerance)
            : integers_match(elements_of(expected, TENSOR_INT64), elements_of(got, TENSOR_INT64), count);
    tensor_scope_end(scope);
    return match;
}

bool error_matches(tensor_status status, const char *words) {
    const char *message = tensor_error();
    bool match = message && tensor_error_status() == status && strstr(message, words);
    if (!match)
        printf("expected error %d with \"%s\", got %d: %s\n", (int)status, words, (int)tensor_error_status(),
               message ? message : "none");
    tensor_clear_error();
    return match;
}

bool library_has_threads(void) {
    int before = tensor_get_num_threads();
    bool has_threads = tensor_set_num_threads(2) && tensor_get_num_threads() == 2;
    tensor_set_num_threads(before);
    return has_threads;
}

bool threads_agree(differentiable_fn *function, tensor_list inputs) {
    static const int counts[] = {2, 3, 7};
    tensor_scope scope = tensor_scope_begin();
    tensor_set_num_threads(1);
    tensor_t *alone = function(inputs.at);
    bool agree = true;
    for (int index = 0; agree && index < COUNT_OF(counts); index++)
        agree = tensor_set_num_threads(counts[index]) && tensors_match(alone, function(inputs.at), 0);
    tensor_set_num_threads(default_threads);
    tensor_scope_end(scope);
    return agree;
}

/* ---- Gradients ---- */

#define MAX_INPUTS 16

/* A function of the inputs to one number: its result times fixed random weights, summed. At the second order,
 * the same is done to each of that number's gradients. */
typedef struct {
    differentiable_fn *function;
    tensor_list inputs;
    tensor_t *output_weights, *gradient_weights[MAX_INPUTS];
} probe;

static tensor_t *gradient_or_zeros(const tensor_t *number, tensor_t *input) {
    tensor_backward_options options = {.create_graph = true, .allow_unused = true};
    tensor_t *gradient = TENSOR_NONE;
    if (!number) return NULL;
    if (tensor_requires_grad(number) && !tensor_autograd_grad(TENSOR_LIST(number), TENSOR_LIST(input),
                                                              TENSOR_NO_TENSORS, &options, &gradient))
        return NULL;
    return gradient == TENSOR_NONE ? tensor_zeros_like(input, TENSOR_DEFAULT) : gradient;
}

static tensor_t *probe_value(const probe *self, int order) {
    tensor_t *value = tensor_sum(tensor_mul(self->function(self->inputs.at), self->output_weights));
    if (order == 1) return value;
    tensor_t *total = tensor_zeros(TENSOR_NO_DIMS, TENSOR_FLOAT64);
    for (size_t index = 0; index < self->inputs.count; index++) {
        if (!self->gradient_weights[index]) continue;
        tensor_t *gradient = gradient_or_zeros(value, self->inputs.at[index]);
        total = tensor_add(total, tensor_sum(tensor_mul(gradient, self->gradient_weights[index])));
    }
    return total;
}

static double probe_with(const probe *self, int order, double *element, double value) {
    tensor_scope scope = tensor_scope_begin();
    double original = *element;
    *element = value;
    double result = tensor_item(probe_value(self, order));
    *element = original;
    tensor_scope_end(scope);
    return result;
}

static tensor_t *central_differences(const probe *self, int order, tensor_t *input) {
    const double step = 1e-6;
    tensor_dims shape = tensor_shape(input);
    tensor_dims strides = tensor_strides(input);
    tensor_t *result = tensor_empty(shape, TENSOR_FLOAT64);
    double *slopes = tensor_data_ptr(result);
    for (int64_t index = 0; slopes && index < tensor_numel(input); index++) {
        double *element = tensor_data_ptr(input);
        int64_t rest = index;
        for (int axis = shape.count - 1; axis >= 0; rest /= shape.at[axis--])
            element += rest % shape.at[axis] * strides.at[axis];
        double above = probe_with(self, order, element, *element + step);
        slopes[index] = (above - probe_with(self, order, element, *element - step)) / (2 * step);
    }
    return result;
}

/* Without create_graph, which lets a derivative take its fused path. */
static tensor_t *plain_gradient(const probe *self, tensor_t *input) {
    tensor_backward_options options = {.allow_unused = true};
    tensor_t *gradient = NULL;
    tensor_autograd_grad(TENSOR_LIST(probe_value(self, 1)), TENSOR_LIST(input), TENSOR_NO_TENSORS, &options,
                         &gradient);
    return gradient == TENSOR_NONE ? tensor_zeros_like(input, TENSOR_DEFAULT) : gradient;
}

static bool input_gradients_match(const probe *self, tensor_t *input) {
    const double tolerance = 1e-5;
    uint64_t errors = tensor_error_count();
    tensor_t *first = central_differences(self, 1, input);
    if (tensor_error_count() != errors) return report_failed_call();
    if (!tensors_match(first, plain_gradient(self, input), tolerance) ||
        !tensors_match(first, gradient_or_zeros(probe_value(self, 1), input), tolerance))
        return false;
    if (tensors_match(central_differences(self, 2, input), gradient_or_zeros(probe_value(self, 2), input),
                      tolerance))
        return true;
    printf("in the second derivative\n");
    return false;
}

bool gradients_match(differentiable_fn *function, tensor_list inputs) {
    tensor_scope scope = tensor_scope_begin();
    probe self = {function, inputs, tensor_randn(tensor_shape(function(inputs.at)), TENSOR_FLOAT64), {NULL}};
    int checked = 0;
    for (size_t index = 0; index < inputs.count && index < MAX_INPUTS; index++) {
        if (inputs.at[index] == TENSOR_NONE || !tensor_requires_grad(inputs.at[index])) continue;
        self.gradient_weights[index] = tensor_randn(tensor_shape(inputs.at[index]), TENSOR_FLOAT64);
        checked++;
    }
    bool match = checked > 0 && inputs.count <= MAX_INPUTS;
    for (size_t index = 0; match && index < inputs.count; index++) {
        match = !self.gradient_weights[index] || input_gradients_match(&self, inputs.at[index]);
        if (!match) printf("for input %zu\n", index);
    }
    tensor_scope_end(scope);
    return match;
}
