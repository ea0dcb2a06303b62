/* Looking up rows of a table. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/arguments.h"
#include "ops/index/operands.h"
#include "ops/index/picks.h"
#include "ops/record.h"

/* PyTorch adds this to a norm before it divides by it. */
#define TENSOR_RENORM_EPSILON 1e-7

typedef struct {
    tensor_pick_pattern pattern;
    int64_t padding_row; /* or -1 */
    bool scale_grad_by_freq;
} tensor_embedding_record;

/* A column with the times that each row is looked up, and 1 for a row that never is. */
static tensor_t *tensor_lookup_counts(int64_t rows, tensor_picks picks) {
    tensor_dims column = {2, {rows, 1}};
    picks.pattern.shape.at[picks.pattern.shape.count - 1] = 1;
    tensor_t *one = tensor_number_like(picks.indices[0], tensor_int_number(1));
    return tensor_clamp_min(tensor_spread_picks(&column, &picks, one), one);
}

static tensor_t *tensor_embedding_backward(const tensor_step *step, int input) {
    const tensor_embedding_record *record = (const tensor_embedding_record *)step->state;
    const tensor_dims *shape = &step->inputs[input].shape;
    tensor_picks picks = {record->pattern, {tensor_saved(step, 0)}};
    if (!picks.indices[0]) return NULL;
    tensor_t *grad = tensor_spread_picks(shape, &picks, step->grad);
    if (record->padding_row >= 0 && !tensor_zero_(tensor_select(grad, 0, record->padding_row))) return NULL;
    if (!record->scale_grad_by_freq) return grad;
    /* A count may overflow a half. */
    return tensor_div(tensor_to(grad, tensor_compute_dtype(tensor_dtype_of(step->grad))),
                      tensor_lookup_counts(shape->at[0], picks));
}

/* Scales down the rows whose norm is too large, in the table itself and outside the graph. */
static bool tensor_limit_norms(tensor_t *table, const tensor_picks *picks,
                               const tensor_embedding_options *options) {
    tensor_t *rows = tensor_read_picks(table, picks), *limit = tensor_scalar(options->max_norm.value);
    tensor_t *norms = tensor_norm_dim(rows, tensor_given_or(options->norm_type, 2), TENSOR_DIMS(-1), true);
    tensor_t *scale = tensor_div(limit, tensor_add(norms, tensor_scalar(TENSOR_RENORM_EPSILON)));
    rows = tensor_where(tensor_gt(norms, limit), tensor_mul(rows, scale), rows);
    return tensor_write_picks(table, picks, rows, TENSOR_COMBINE_REPLACE) != NULL;
}

static bool tensor_find_padding_row(tensor_optional padding_idx, int64_t rows, int64_t *row) {
    double value = padding_idx.value;
    *row = -1;
    if (!padding_idx.given) return true;
    if (!(value >= -(double)rows && value < (double)rows) || value != floor(value))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "padding_idx must be a whole number from %" PRId64 " to %" PRId64, -rows,
                             rows - 1);
    *row = (int64_t)value + (value < 0 ? rows : 0);
    return true;
}

static tensor_t *tensor_look_up_rows(const tensor_t *input, const tensor_t *weight,
                                     const tensor_embedding_options *options) {
    if (!tensor_all_valid(TENSOR_LIST(input, weight))) return NULL;
    if (tensor_dim(weight) != 2)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the weight has shape %s, but must be a matrix with a row for each index",
                           tensor_shape_text(weight));
    tensor_picks picks;
    if (!tensor_pick_slices(&picks, weight, 0, input)) return NULL;
    if (!options) return tensor_read_picks(weight, &picks);
    tensor_embedding_record record = {picks.pattern, -1, options->scale_grad_by_freq};
    tensor_t *table = tensor_detach(weight);
    if (!tensor_find_padding_row(options->padding_idx, tensor_size(weight, 0), &record.padding_row) ||
        (options->max_norm.given && !tensor_limit_norms(table, &picks, options)))
        return NULL;
    return tensor_record(tensor_read_picks(table, &picks), tensor_embedding_backward, TENSOR_LIST(weight),
                         TENSOR_LIST(picks.indices[0]), TENSOR_STATE(record));
}

tensor_t *tensor_embedding(const tensor_t *input, const tensor_t *weight) {
    return TENSOR_CALL(tensor_look_up_rows(input, weight, NULL));
}

tensor_t *tensor_embedding_with(const tensor_t *input, const tensor_t *weight,
                                const tensor_embedding_options *options) {
    return TENSOR_CALL(tensor_look_up_rows(input, weight, options));
}
