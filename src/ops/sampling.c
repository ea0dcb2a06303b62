/* Random tensors whose parameters are tensors: bernoulli, normal and multinomial, built on plain draws. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/order.h"
#include "ops/api/reductions.h"
#include "ops/api/scans.h"
#include "ops/api/views.h"
#include "ops/output.h"
#include "ops/random.h"
#include "ops/record.h"

/* No element is NaN or outside [lowest, highest]. `rule` says so in words. */
static bool tensor_check_all_within(const tensor_t *t, double lowest, double highest, const char *rule) {
    if (tensor_body_of(t)->numel == 0) return true;
    const tensor_t *values = tensor_detach(t);
    double least = tensor_item(tensor_min(values));
    double greatest = tensor_item(tensor_max(values));
    return TENSOR_REQUIRE(least >= lowest && greatest <= highest, TENSOR_ERROR_ARGUMENT, "%s, but one is %g",
                          rule, least >= lowest ? greatest : least);
}

/* ---- bernoulli ---- */

/* A bool for each element of `t`, drawn in the order of its memory. */
static tensor_t *tensor_run_trials(const tensor_t *t, const tensor_t *p,
                                   const tensor_random_options *random) {
    const tensor_array *chances = tensor_array_of(p);
    if (!tensor_check_dtype_in(chances->dtype, TENSOR_FLOATS, "p") ||
        !tensor_check_expands(&chances->shape, &tensor_array_of(t)->shape) ||
        !tensor_check_all_within(p, 0, 1, "each p must be in [0, 1]"))
        return NULL;
    tensor_t *units = tensor_empty_like(t, tensor_compute_dtype(chances->dtype));
    return tensor_lt(tensor_uniform_with_(units, 0, 1, random), p);
}

static tensor_t *tensor_fill_with_trials(tensor_t *t, const tensor_t *p,
                                         const tensor_random_options *random) {
    if (!tensor_all_valid(TENSOR_LIST(t, p))) return NULL;
    if (tensor_body_of(p)->is_scalar)
        return tensor_draw_reals(t, TENSOR_DRAW_BERNOULLI, tensor_item(p), 0, random);
    tensor_write write;
    if (!tensor_check_distinct_elements(t) ||
        !tensor_begin_write(&write, t, tensor_draw_backward, TENSOR_LIST(t, p), TENSOR_NO_TENSORS,
                            TENSOR_NO_STATE))
        return NULL;
    tensor_t *outcomes = tensor_run_trials(t, p, random);
    return tensor_end_write(&write, outcomes && tensor_copy_elements(t, outcomes));
}

tensor_t *tensor_bernoulli_with_(tensor_t *t, const tensor_t *p, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_fill_with_trials(t, p, random));
}

tensor_t *tensor_bernoulli_(tensor_t *t, const tensor_t *p) {
    return TENSOR_CALL(tensor_bernoulli_with_(t, p, NULL));
}

tensor_t *tensor_bernoulli_with(const tensor_t *p, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_fill_with_trials(tensor_new_empty(p, tensor_shape(p)), p, random));
}

tensor_t *tensor_bernoulli(const tensor_t *p) {
    return TENSOR_CALL(tensor_bernoulli_with(p, NULL));
}

tensor_t *tensor_bernoulli_out(tensor_t *out, const tensor_t *p) {
    return TENSOR_CALL(
        tensor_deliver(out, tensor_fill_with_trials(tensor_blank_for_out(out, tensor_shape(p)), p, NULL)));
}

/* ---- normal ---- */

/* `out` is TENSOR_NONE, or gives the dtype and layout. */
static tensor_t *tensor_sample_normal(const tensor_t *out, const tensor_t *mean, const tensor_t *std,
                                      const tensor_random_options *random) {
    if (!tensor_all_valid(TENSOR_LIST(mean, std))) return NULL;
    tensor_dims shape = tensor_shape(mean);
    if (!tensor_broadcast_shape(&shape, &tensor_array_of(std)->shape) ||
        !tensor_check_all_within(std, 0, INFINITY, "each std must be 0 or more"))
        return NULL;
    const tensor_t *model = tensor_body_of(mean)->is_scalar ? std : mean;
    tensor_options options = TENSOR_DEFAULT;
    if (!tensor_body_of(model)->is_scalar) options = tensor_options_of(model);
    tensor_t *result = out == TENSOR_NONE ? tensor_empty(shape, options) : tensor_blank_for_out(out, shape);
    result = tensor_normal_with_(result, 0, 1, random);
    result = tensor_add_(tensor_mul_(result, tensor_detach(std)), tensor_detach(mean));
    return tensor_record(result, tensor_draw_backward, TENSOR_LIST(mean, std), TENSOR_NO_TENSORS,
                         TENSOR_NO_STATE);
}

tensor_t *tensor_normal_with(const tensor_t *mean, const tensor_t *std, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_sample_normal(TENSOR_NONE, mean, std, random));
}

tensor_t *tensor_normal(const tensor_t *mean, const tensor_t *std) {
    return TENSOR_CALL(tensor_normal_with(mean, std, NULL));
}

tensor_t *tensor_normal_out(tensor_t *out, const tensor_t *mean, const tensor_t *std) {
    return TENSOR_CALL(tensor_deliver(out, tensor_sample_normal(out, mean, std, NULL)));
}

/* ---- multinomial ---- */

static bool tensor_check_weights(const tensor_t *weights, int64_t count, bool replacement) {
    const tensor_array *array = tensor_array_of(weights);
    if (array->shape.count != 1 && array->shape.count != 2)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the weights need 1 or 2 dimensions, but have shape %s",
                             tensor_shape_text(weights));
    int64_t categories = array->shape.at[array->shape.count - 1];
    if (count <= 0)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the count must be positive, but is %" PRId64, count);
    if (categories == 0 || (!replacement && count > categories))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "cannot draw %" PRId64 " of %" PRId64 " categories%s",
                             count, categories, categories ? " without replacement" : "");
    if (!tensor_check_dtype_in(array->dtype, TENSOR_FLOATS, "the weights") ||
        !tensor_check_all_within(weights, 0, DBL_MAX, "each weight must be finite and 0 or more"))
        return false;
    if (tensor_body_of(weights)->numel == 0) return true;
    double least_peak = tensor_item(tensor_min(tensor_amax(weights, TENSOR_DIMS(-1), false)));
    return TENSOR_REQUIRE(least_peak > 0, TENSOR_ERROR_ARGUMENT, "a row of the weights is all zeros");
}

/* Each category waits an exponential time whose rate is its weight, and the earliest win. */
static tensor_t *tensor_race_categories(const tensor_t *weights, int64_t count,
                                        const tensor_random_options *random) {
    tensor_dtype dtype = tensor_compute_dtype(tensor_array_of(weights)->dtype);
    tensor_t *times = tensor_exponential_with_(tensor_empty_like(weights, dtype), 1, random);
    tensor_t *speeds = tensor_div(weights, times);
    return count == 1 ? tensor_argmax_dim(speeds, -1, true) : tensor_topk(speeds, count, -1, true).indices;
}

/* Finds uniform numbers in the running sum. One lands past every sum that it equals, so never on a weight of
 * 0. */
static tensor_t *tensor_invert_running_sum(const tensor_t *weights, int64_t count,
                                           const tensor_random_options *random) {
    tensor_dims shape = tensor_shape(weights);
    shape.at[shape.count - 1] = count;
    tensor_t *sums = tensor_cumsum(tensor_double(weights), -1);
    tensor_t *shares = tensor_div(sums, tensor_slice(sums, -1, -1, INT64_MAX, 1));
    tensor_t *units = tensor_rand_with(shape, TENSOR_FLOAT64 | tensor_array_of(weights)->device, random);
    return tensor_searchsorted(shares, units, true);
}

static tensor_t *tensor_sample_categories(const tensor_t *weights, int64_t count, bool replacement,
                                          const tensor_random_options *random) {
    weights = tensor_detach(weights);
    if (!weights || !tensor_check_weights(weights, count, replacement)) return NULL;
    /* PyTorch also runs the race for a single draw with replacement. */
    if (replacement && count > 1) return tensor_invert_running_sum(weights, count, random);
    return tensor_race_categories(weights, count, random);
}

tensor_t *tensor_multinomial_with(const tensor_t *weights, int64_t num_samples, bool replacement,
                                  const tensor_random_options *random) {
    return TENSOR_CALL(tensor_sample_categories(weights, num_samples, replacement, random));
}

tensor_t *tensor_multinomial(const tensor_t *weights, int64_t num_samples, bool replacement) {
    return TENSOR_CALL(tensor_multinomial_with(weights, num_samples, replacement, NULL));
}

static bool tensor_check_holds_indices(const tensor_t *out) {
    return tensor_valid(out) && tensor_check_dtype_in(tensor_array_of(out)->dtype, TENSOR_INT64, "out");
}

tensor_t *tensor_multinomial_out(tensor_t *out, const tensor_t *weights, int64_t num_samples,
                                 bool replacement) {
    return TENSOR_CALL(tensor_check_holds_indices(out)
                           ? tensor_deliver(out, tensor_multinomial(weights, num_samples, replacement))
                           : NULL);
}
