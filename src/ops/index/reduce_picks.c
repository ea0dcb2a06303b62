/* Scatters with a product, a mean, a maximum or a minimum, and their derivatives. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/index/operands.h"
#include "ops/index/picks.h"
#include "ops/output.h"
#include "ops/record.h"

typedef struct {
    tensor_pick_pattern pattern; /* with one index */
    bool include_self;
} tensor_scatter_record;

/* The start is the target before any value arrives: without include_self, it holds the identity wherever one
 * will. */
enum { TENSOR_SAVED_PICK, TENSOR_SAVED_START, TENSOR_SAVED_SENT, TENSOR_SAVED_REDUCED };

static bool tensor_recall_reduction(const tensor_step *step, tensor_picks *picks) {
    picks->pattern = ((const tensor_scatter_record *)step->state)->pattern;
    picks->indices[0] = tensor_saved(step, TENSOR_SAVED_PICK);
    return picks->indices[0] != NULL;
}

static tensor_t *tensor_set_picks(tensor_t *t, const tensor_picks *picks, tensor_number number) {
    return tensor_write_picks(t, picks, tensor_number_like(t, number), TENSOR_COMBINE_REPLACE);
}

/* Everything that ties for an extreme shares its gradient evenly. */
static tensor_t *tensor_scatter_extreme_backward(const tensor_step *step, int input) {
    tensor_picks picks;
    if (!tensor_recall_reduction(step, &picks)) return NULL;
    tensor_t *result = tensor_detach(tensor_saved(step, TENSOR_SAVED_REDUCED));
    tensor_t *start_wins = tensor_eq(tensor_saved(step, TENSOR_SAVED_START), result);
    if (!((const tensor_scatter_record *)step->state)->include_self)
        start_wins = tensor_set_picks(start_wins, &picks, tensor_int_number(0));
    tensor_t *value_wins =
        tensor_eq(tensor_saved(step, TENSOR_SAVED_SENT), tensor_read_picks(result, &picks));
    tensor_t *winners =
        tensor_write_picks(tensor_long(start_wins), &picks, tensor_long(value_wins), TENSOR_COMBINE_SUM);
    tensor_t *each = tensor_div(step->grad, winners);
    return input == 0 ? tensor_mul(each, start_wins)
                      : tensor_mul(tensor_read_picks(each, &picks), value_wins);
}

/* For each value, the product of all else that meets in its element. Dividing would fail at a zero. */
static tensor_t *tensor_other_factors(const tensor_step *step, const tensor_picks *picks) {
    const tensor_dims *shape = &step->inputs[0].shape;
    tensor_t *values = tensor_saved(step, TENSOR_SAVED_SENT);
    tensor_t *zero = tensor_scalar_int(0), *one = tensor_scalar_int(1);
    tensor_t *is_zero = tensor_eq(values, zero), *nonzero = tensor_where(is_zero, one, values);
    tensor_t *quotient =
        tensor_div(tensor_read_picks(tensor_saved(step, TENSOR_SAVED_REDUCED), picks), nonzero);
    tensor_t *rest = tensor_reduce_picks(tensor_saved(step, TENSOR_SAVED_START), picks, nonzero,
                                         TENSOR_SCATTER_PROD, true);
    tensor_t *zeros = tensor_read_picks(tensor_spread_picks(shape, picks, tensor_long(is_zero)), picks);
    /* Of exactly two zeros, each has the other as a factor, which matters to the second derivative. */
    tensor_t *both =
        tensor_read_picks(tensor_spread_picks(shape, picks, tensor_where(is_zero, values, zero)), picks);
    tensor_t *partner = tensor_where(tensor_eq(zeros, tensor_scalar_int(2)), tensor_sub(both, values), zero);
    tensor_t *other_zeros = tensor_where(tensor_eq(zeros, one), one, partner);
    return tensor_where(is_zero, tensor_mul(tensor_read_picks(rest, picks), other_zeros), quotient);
}

static tensor_t *tensor_scatter_product_backward(const tensor_step *step, int input) {
    tensor_picks picks;
    if (!tensor_recall_reduction(step, &picks)) return NULL;
    if (input == 1)
        return tensor_mul(tensor_read_picks(step->grad, &picks), tensor_other_factors(step, &picks));
    return tensor_reduce_picks(step->grad, &picks, tensor_saved(step, TENSOR_SAVED_SENT), TENSOR_SCATTER_PROD,
                               true);
}

static tensor_number tensor_scatter_identity(tensor_combine combine, tensor_dtype dtype) {
    bool is_maximum = combine == TENSOR_COMBINE_MAXIMUM;
    if (!is_maximum && combine != TENSOR_COMBINE_MINIMUM)
        return tensor_int_number(combine == TENSOR_COMBINE_PRODUCT);
    if (dtype & TENSOR_FLOATS) return tensor_float_number(is_maximum ? -INFINITY : INFINITY);
    return tensor_int_number(is_maximum ? tensor_traits(dtype)->lowest : tensor_traits(dtype)->highest);
}

static tensor_t *tensor_combine_copy(const tensor_t *t, const tensor_picks *picks, const tensor_t *values,
                                     tensor_combine combine, bool include_self) {
    if (!tensor_valid(t)) return NULL;
    values = tensor_to(values, tensor_device_of(t)); /* either may be a number on the CPU */
    if (!values) return NULL;
    tensor_t *start = tensor_row_major_copy(t);
    if (!include_self)
        start = tensor_set_picks(start, picks, tensor_scatter_identity(combine, tensor_dtype_of(t)));
    if (!start || combine == TENSOR_COMBINE_SUM || !tensor_is_recording(TENSOR_LIST(start, values)))
        return tensor_write_picks(start, picks, values, combine);
    tensor_t *result =
        tensor_write_picks(tensor_clone(tensor_detach(start)), picks, tensor_detach(values), combine);
    tensor_scatter_record record = {picks->pattern, include_self};
    return tensor_record(result,
                         combine == TENSOR_COMBINE_PRODUCT ? tensor_scatter_product_backward
                                                           : tensor_scatter_extreme_backward,
                         TENSOR_LIST(start, values), TENSOR_LIST(picks->indices[0], start, values, result),
                         TENSOR_STATE(record));
}

static tensor_t *tensor_scatter_mean(const tensor_t *t, const tensor_picks *picks, const tensor_t *values,
                                     bool include_self) {
    tensor_dtype dtype = tensor_dtype_of(t),
                 wide = dtype & TENSOR_HALVES ? (tensor_dtype)TENSOR_FLOAT32 : dtype;
    if (!tensor_check_dtype_in(dtype, TENSOR_NUMBERS, "the input of a mean")) return NULL;
    tensor_t *sums = tensor_combine_copy(tensor_to(t, wide), picks, tensor_to(values, wide),
                                         TENSOR_COMBINE_SUM, include_self);
    tensor_t *ones = tensor_fill_new(
        tensor_new(&tensor_array_of(t)->shape, TENSOR_INT64 | tensor_device_of(t)), tensor_int_number(1));
    tensor_t *counts =
        tensor_combine_copy(ones, picks, tensor_scalar_int(1), TENSOR_COMBINE_SUM, include_self);
    return tensor_to(dtype & TENSOR_FLOATS ? tensor_div(sums, counts) : tensor_floor_divide(sums, counts),
                     dtype);
}

tensor_t *tensor_reduce_picks(const tensor_t *t, const tensor_picks *picks, const tensor_t *values,
                              tensor_scatter_reduction reduce, bool include_self) {
    if (!tensor_all_valid(TENSOR_LIST(t, values)) ||
        !tensor_check_same_dtype(values, "the source", t, "the target"))
        return NULL;
    switch (reduce) {
    case TENSOR_SCATTER_SUM: return tensor_combine_copy(t, picks, values, TENSOR_COMBINE_SUM, include_self);
    case TENSOR_SCATTER_PROD:
        return tensor_combine_copy(t, picks, values, TENSOR_COMBINE_PRODUCT, include_self);
    case TENSOR_SCATTER_AMAX:
        return tensor_combine_copy(t, picks, values, TENSOR_COMBINE_MAXIMUM, include_self);
    case TENSOR_SCATTER_AMIN:
        return tensor_combine_copy(t, picks, values, TENSOR_COMBINE_MINIMUM, include_self);
    case TENSOR_SCATTER_MEAN: return tensor_scatter_mean(t, picks, values, include_self);
    }
    return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                       "%d is no reduction: give TENSOR_SCATTER_SUM, _PROD, _MEAN, _AMAX or _AMIN",
                       (int)reduce);
}
