/* Random tensors and fills whose parameters are numbers. */
#include "ops/random.h"

#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/creation.h"
#include "ops/output.h"
#include "ops/record.h"

/* From this range on, the remainder of a 32-bit draw is skewed by over 5%, and PyTorch draws 64 bits. */
#define TENSOR_WIDE_RANGE (UINT64_C(1) << 28)

tensor_t *tensor_draw_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_zeros_like(step->grad, TENSOR_DEFAULT);
}

tensor_t *tensor_blank_for_out(const tensor_t *out, tensor_dims shape) {
    if (!tensor_valid(out)) return NULL;
    const tensor_array *array = tensor_array_of(out);
    if (!tensor_dims_equal(&array->shape, &shape)) return tensor_new_empty(out, shape);
    return tensor_new_empty_strided(out, shape, array->strides);
}

static tensor_t *tensor_run_draw(tensor_t *t, tensor_draw_task *task, const tensor_random_options *random) {
    task->target = tensor_array_of(t);
    task->state = tensor_random_state_for(random);
    tensor_write write;
    if (!task->state || !tensor_check_distinct_elements(t) ||
        !tensor_begin_write(&write, t, tensor_draw_backward, TENSOR_LIST(t), TENSOR_NO_TENSORS,
                            TENSOR_NO_STATE))
        return NULL;
    return tensor_end_write(&write,
                            tensor_body_of(t)->numel == 0 || TENSOR_LAUNCH(task->target->device, draw, task));
}

/* ---- Real numbers ---- */

static bool tensor_check_parameter(bool is_allowed, const char *rule, double value) {
    return TENSOR_REQUIRE(is_allowed, TENSOR_ERROR_ARGUMENT, "%s, but is %g", rule, value);
}

static bool tensor_check_uniform_range(double from, double to, tensor_dtype dtype) {
    double largest = tensor_traits(dtype)->largest;
    if (!(from <= to))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the range from %g to %g is empty", from, to);
    return TENSOR_REQUIRE(from >= -largest && to <= largest && to - from <= largest, TENSOR_ERROR_DTYPE,
                          "the range from %g to %g overflows %s", from, to, tensor_traits(dtype)->name);
}

static bool tensor_check_drawn_dtype(tensor_dtype dtype, tensor_dtype allowed) {
    return TENSOR_REQUIRE(
        dtype & allowed, TENSOR_ERROR_DTYPE,
        "cannot draw these numbers as %s: use a floating dtype, or tensor_randint for integers",
        tensor_traits(dtype)->name);
}

static bool tensor_check_distribution(tensor_distribution distribution, double first, double second,
                                      tensor_dtype dtype) {
    tensor_dtype allowed = TENSOR_FLOATS;
    if (distribution == TENSOR_DRAW_GEOMETRIC) allowed = TENSOR_NUMBERS;
    if (distribution == TENSOR_DRAW_BERNOULLI) allowed = TENSOR_ALL_DTYPES;
    if (!tensor_check_drawn_dtype(dtype, allowed)) return false;
    switch (distribution) {
    case TENSOR_DRAW_UNIFORM: return tensor_check_uniform_range(first, second, dtype);
    case TENSOR_DRAW_NORMAL: return tensor_check_parameter(second >= 0, "std must be 0 or more", second);
    case TENSOR_DRAW_LOG_NORMAL: return tensor_check_parameter(second > 0, "std must be positive", second);
    case TENSOR_DRAW_EXPONENTIAL:
        return tensor_check_parameter(first > 0, "the rate must be positive", first);
    case TENSOR_DRAW_CAUCHY: return tensor_check_parameter(second > 0, "sigma must be positive", second);
    case TENSOR_DRAW_GEOMETRIC:
        return tensor_check_parameter(first > 0 && first < 1, "p must be in (0, 1)", first);
    default: return tensor_check_parameter(first >= 0 && first <= 1, "p must be in [0, 1]", first);
    }
}

tensor_t *tensor_draw_reals(tensor_t *t, tensor_distribution distribution, double first, double second,
                            const tensor_random_options *random) {
    if (!tensor_valid(t) ||
        !tensor_check_distribution(distribution, first, second, tensor_array_of(t)->dtype))
        return NULL;
    tensor_draw_task task = {NULL, NULL, distribution, first, second, 0, 0, false};
    return tensor_run_draw(t, &task, random);
}

tensor_t *tensor_uniform_with_(tensor_t *t, double from, double to, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_reals(t, TENSOR_DRAW_UNIFORM, from, to, random));
}

tensor_t *tensor_uniform_(tensor_t *t, double from, double to) {
    return TENSOR_CALL(tensor_uniform_with_(t, from, to, NULL));
}

tensor_t *tensor_normal_with_(tensor_t *t, double mean, double std, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_reals(t, TENSOR_DRAW_NORMAL, mean, std, random));
}

tensor_t *tensor_normal_(tensor_t *t, double mean, double std) {
    return TENSOR_CALL(tensor_normal_with_(t, mean, std, NULL));
}

tensor_t *tensor_log_normal_with_(tensor_t *t, double mean, double std, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_reals(t, TENSOR_DRAW_LOG_NORMAL, mean, std, random));
}

tensor_t *tensor_log_normal_(tensor_t *t, double mean, double std) {
    return TENSOR_CALL(tensor_log_normal_with_(t, mean, std, NULL));
}

tensor_t *tensor_exponential_with_(tensor_t *t, double rate, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_reals(t, TENSOR_DRAW_EXPONENTIAL, rate, 0, random));
}

tensor_t *tensor_exponential_(tensor_t *t, double rate) {
    return TENSOR_CALL(tensor_exponential_with_(t, rate, NULL));
}

tensor_t *tensor_cauchy_with_(tensor_t *t, double median, double sigma, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_reals(t, TENSOR_DRAW_CAUCHY, median, sigma, random));
}

tensor_t *tensor_cauchy_(tensor_t *t, double median, double sigma) {
    return TENSOR_CALL(tensor_cauchy_with_(t, median, sigma, NULL));
}

tensor_t *tensor_geometric_with_(tensor_t *t, double p, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_reals(t, TENSOR_DRAW_GEOMETRIC, p, 0, random));
}

tensor_t *tensor_geometric_(tensor_t *t, double p) {
    return TENSOR_CALL(tensor_geometric_with_(t, p, NULL));
}

static tensor_t *tensor_draw_standard(tensor_t *blank, tensor_distribution distribution,
                                      tensor_options options, const tensor_random_options *random) {
    return tensor_apply_flags(tensor_draw_reals(blank, distribution, 0, 1, random), options);
}

tensor_t *tensor_rand_with(tensor_dims shape, tensor_options options, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_standard(tensor_blank(&shape, options, TENSOR_DEFAULT),
                                            TENSOR_DRAW_UNIFORM, options, random));
}

tensor_t *tensor_rand(tensor_dims shape, tensor_options options) {
    return TENSOR_CALL(tensor_rand_with(shape, options, NULL));
}

tensor_t *tensor_rand_out(tensor_t *out, tensor_dims shape) {
    return TENSOR_CALL(tensor_deliver(out, tensor_uniform_(tensor_blank_for_out(out, shape), 0, 1)));
}

tensor_t *tensor_rand_like(const tensor_t *t, tensor_options options) {
    return TENSOR_CALL(
        tensor_draw_standard(tensor_blank_like(t, options), TENSOR_DRAW_UNIFORM, options, NULL));
}

tensor_t *tensor_randn_with(tensor_dims shape, tensor_options options, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_standard(tensor_blank(&shape, options, TENSOR_DEFAULT), TENSOR_DRAW_NORMAL,
                                            options, random));
}

tensor_t *tensor_randn(tensor_dims shape, tensor_options options) {
    return TENSOR_CALL(tensor_randn_with(shape, options, NULL));
}

tensor_t *tensor_randn_out(tensor_t *out, tensor_dims shape) {
    return TENSOR_CALL(tensor_deliver(out, tensor_normal_(tensor_blank_for_out(out, shape), 0, 1)));
}

tensor_t *tensor_randn_like(const tensor_t *t, tensor_options options) {
    return TENSOR_CALL(
        tensor_draw_standard(tensor_blank_like(t, options), TENSOR_DRAW_NORMAL, options, NULL));
}

/* ---- Whole numbers ---- */

/* Every whole number from 0 to this one is an element of the dtype. */
static int64_t tensor_last_exact_integer(tensor_dtype dtype) {
    switch (dtype) {
    case TENSOR_BFLOAT16: return INT64_C(1) << 8;
    case TENSOR_FLOAT16: return INT64_C(1) << 11;
    case TENSOR_FLOAT32: return INT64_C(1) << 24;
    case TENSOR_FLOAT64: return INT64_C(1) << 53;
    default: return tensor_traits(dtype)->highest;
    }
}

/* The gap between the elements of a floating dtype around a whole number, or 1 where they are closer. */
static int64_t tensor_integer_spacing(int64_t value, tensor_dtype dtype) {
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    int64_t spacing = 1;
    for (; magnitude >= (uint64_t)tensor_last_exact_integer(dtype); magnitude >>= 1)
        spacing *= 2;
    return spacing;
}

static int64_t tensor_nearest_element(int64_t value, tensor_dtype dtype) {
    return tensor_saturate(tensor_number_as(tensor_int_number(value), dtype).real, INT64_MIN, INT64_MAX);
}

/* Checks [*from, *to) against the dtype. An end from which draws could round out of the range moves inward.
 */
static bool tensor_fit_integer_range(int64_t *from, int64_t *to, tensor_dtype dtype) {
    const tensor_dtype_traits *traits = tensor_traits(dtype);
    if (*from >= *to)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the range [%" PRId64 ", %" PRId64 ") is empty", *from,
                             *to);
    bool is_float = dtype & TENSOR_FLOATS;
    bool fits = is_float ? (double)*from >= -traits->largest && (double)(*to - 1) <= traits->largest
                         : *from >= traits->lowest && *to - 1 <= traits->highest;
    if (!fits)
        return TENSOR_REFUSE(TENSOR_ERROR_DTYPE, "the range [%" PRId64 ", %" PRId64 ") overflows %s", *from,
                             *to, traits->name);
    if (!is_float) return true;

    int64_t second = tensor_nearest_element(*from + 1, dtype);
    int64_t last = tensor_nearest_element(*to - 1, dtype);
    if (second < *from) {
        int64_t spacing = tensor_integer_spacing(*from + 1, dtype);
        *from = tensor_lesser(second, INT64_MAX - spacing) + spacing;
    }
    if (last >= *to) *to = last - tensor_integer_spacing(*to - 1, dtype);
    return TENSOR_REQUIRE(*from < *to, TENSOR_ERROR_DTYPE, "the range is too narrow for the precision of %s",
                          traits->name);
}

static tensor_t *tensor_draw_between(tensor_t *t, int64_t from, int64_t to,
                                     const tensor_random_options *random) {
    if (!tensor_valid(t) || !tensor_fit_integer_range(&from, &to, tensor_array_of(t)->dtype)) return NULL;
    uint64_t range = (uint64_t)to - (uint64_t)from;
    tensor_draw_task task = {NULL, NULL, TENSOR_DRAW_INTEGER, 0, 0, from, range, range >= TENSOR_WIDE_RANGE};
    return tensor_run_draw(t, &task, random);
}

static tensor_t *tensor_draw_any_integer(tensor_t *t, const tensor_random_options *random) {
    if (!tensor_valid(t)) return NULL;
    tensor_dtype dtype = tensor_array_of(t)->dtype;
    uint64_t range = (uint64_t)tensor_last_exact_integer(dtype) + 1;
    tensor_draw_task task = {NULL, NULL, TENSOR_DRAW_INTEGER, 0, 0, 0, range, range > UINT32_MAX};
    return tensor_run_draw(t, &task, random);
}

tensor_t *tensor_random_with_(tensor_t *t, int64_t from, int64_t to, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_between(t, from, to, random));
}

tensor_t *tensor_random_(tensor_t *t, int64_t from, int64_t to) {
    return TENSOR_CALL(tensor_random_with_(t, from, to, NULL));
}

tensor_t *tensor_random_unbounded_with_(tensor_t *t, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_any_integer(t, random));
}

tensor_t *tensor_random_unbounded_(tensor_t *t) {
    return TENSOR_CALL(tensor_random_unbounded_with_(t, NULL));
}

tensor_t *tensor_randint_with(int64_t low, int64_t high, tensor_dims shape, tensor_options options,
                              const tensor_random_options *random) {
    return TENSOR_CALL(tensor_apply_flags(
        tensor_draw_between(tensor_blank(&shape, options, TENSOR_INT64), low, high, random), options));
}

tensor_t *tensor_randint(int64_t low, int64_t high, tensor_dims shape, tensor_options options) {
    return TENSOR_CALL(tensor_randint_with(low, high, shape, options, NULL));
}

tensor_t *tensor_randint_out(tensor_t *out, int64_t low, int64_t high, tensor_dims shape) {
    return TENSOR_CALL(tensor_deliver(out, tensor_random_(tensor_blank_for_out(out, shape), low, high)));
}

tensor_t *tensor_randint_like(const tensor_t *t, int64_t low, int64_t high, tensor_options options) {
    return TENSOR_CALL(
        tensor_apply_flags(tensor_draw_between(tensor_blank_like(t, options), low, high, NULL), options));
}

static tensor_t *tensor_draw_permutation(int64_t n, tensor_options options,
                                         const tensor_random_options *random) {
    if (n < 0) return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "n cannot be negative, but is %" PRId64, n);
    if (!tensor_resolve_options(&options, TENSOR_INT64)) return NULL;
    tensor_dtype dtype = options & TENSOR_DTYPE_BITS;
    tensor_device device = options & TENSOR_DEVICE_BITS;
    if (!tensor_check_dtype_in(dtype, TENSOR_NUMBERS, "the result")) return NULL;
    if (n - 1 > tensor_last_exact_integer(dtype))
        return TENSOR_FAIL(TENSOR_ERROR_DTYPE, "%s cannot hold every number below %" PRId64 "; use int64",
                           tensor_traits(dtype)->name, n);

    tensor_t *t = tensor_arange_int(0, n, 1, TENSOR_INT64 | device);
    if (!t) return NULL;
    tensor_shuffle_task task = {tensor_array_of(t), tensor_random_state_for(random)};
    if (!task.state || !TENSOR_LAUNCH(device, shuffle, &task)) return NULL;
    return tensor_apply_flags(tensor_to(t, dtype | (options & TENSOR_PINNED)), options);
}

tensor_t *tensor_randperm_with(int64_t n, tensor_options options, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_draw_permutation(n, options, random));
}

tensor_t *tensor_randperm(int64_t n, tensor_options options) {
    return TENSOR_CALL(tensor_randperm_with(n, options, NULL));
}

tensor_t *tensor_randperm_out(tensor_t *out, int64_t n) {
    return TENSOR_CALL(tensor_deliver(out, tensor_randperm(n, tensor_options_of(out))));
}
