/* Losses, composed of public ops. A 16-bit input is widened first, and the result is rounded once. */
#include "ops/api/losses.h"
#include "core/body.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/index.h"
#include "ops/api/reductions.h"
#include "ops/api/scans.h"
#include "ops/api/views.h"

#define TENSOR_DEFAULT_IGNORE_INDEX (-100)

/* Checks what all losses take, and turns a weight of TENSOR_NONE into NULL. */
static bool tensor_check_loss(const tensor_t *input, const tensor_t *target, const tensor_t **weight,
                              tensor_loss_reduction reduction) {
    if (*weight == TENSOR_NONE) *weight = NULL;
    return tensor_all_valid(TENSOR_LIST(input, target, *weight ? *weight : input)) &&
           TENSOR_REQUIRE((unsigned)reduction <= TENSOR_REDUCTION_NONE, TENSOR_ERROR_ARGUMENT,
                          "%d is no tensor_loss_reduction", (int)reduction);
}

/* The mean divides by the sum of `weights`, or if that is TENSOR_NONE by the count. */
static tensor_t *tensor_reduce_losses(const tensor_t *losses, const tensor_t *weights,
                                      tensor_loss_reduction reduction, tensor_dtype dtype) {
    if (reduction == TENSOR_REDUCTION_NONE) return tensor_to(losses, dtype);
    if (reduction == TENSOR_REDUCTION_SUM) return tensor_to(tensor_sum(losses), dtype);
    if (weights == TENSOR_NONE) return tensor_to(tensor_mean(losses), dtype);
    return tensor_to(tensor_div(tensor_sum(losses), tensor_sum(weights)), dtype);
}

static tensor_t *tensor_squared_error(const tensor_t *input, const tensor_t *target,
                                      const tensor_mse_loss_options *options) {
    tensor_loss_reduction reduction = options ? options->reduction : TENSOR_REDUCTION_MEAN;
    const tensor_t *weight = options ? options->weight : NULL;
    if (!tensor_check_loss(input, target, &weight, reduction)) return NULL;
    tensor_dtype dtype = tensor_common_dtype(TENSOR_LIST(input, target));
    if (!tensor_check_dtype_in(dtype, TENSOR_FLOATS, "the input")) return NULL;
    if (weight && !tensor_dims_equal(&tensor_array_of(weight)->shape, &tensor_array_of(input)->shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the weight is %s, but must have the input's shape, %s",
                           tensor_shape_text(weight), tensor_shape_text(input));

    tensor_dtype wide = tensor_compute_dtype(dtype);
    tensor_t *losses = tensor_square(tensor_sub(tensor_to(input, wide), tensor_to(target, wide)));
    if (!weight) return tensor_reduce_losses(losses, TENSOR_NONE, reduction, dtype);
    return tensor_reduce_losses(tensor_mul(losses, weight), tensor_to(weight, wide), reduction,
                                tensor_promote(dtype, tensor_dtype_of(weight)));
}

tensor_t *tensor_mse_loss(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_squared_error(input, target, NULL));
}

tensor_t *tensor_mse_loss_with(const tensor_t *input, const tensor_t *target,
                               const tensor_mse_loss_options *options) {
    return TENSOR_CALL(tensor_squared_error(input, target, options));
}

/* The checked arguments of nll_loss or cross_entropy. */
typedef struct {
    tensor_cross_entropy_options options;
    int axis; /* of the classes */
    int64_t classes;
    tensor_dtype dtype, wide;
} tensor_classification;

static bool tensor_check_classification(tensor_classification *task, const tensor_t *input,
                                        const tensor_t *target) {
    tensor_cross_entropy_options *options = &task->options;
    if (!tensor_check_loss(input, target, &options->weight, options->reduction)) return false;
    const tensor_array *array = tensor_array_of(input);
    if (!tensor_check_dtype_in(array->dtype, TENSOR_FLOATS, "the input")) return false;
    if (array->shape.count == 0)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "the input is 0-dim, but must be [classes] or [batch, classes, ...]");
    task->axis = array->shape.count > 1;
    task->classes = array->shape.at[task->axis];
    task->dtype = array->dtype;
    task->wide = tensor_compute_dtype(array->dtype);

    const tensor_t *weight = options->weight;
    if (weight && (tensor_dim(weight) != 1 || tensor_numel(weight) != task->classes))
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "the weight is %s, but must be [%" PRId64 "]: one for each class",
                             tensor_shape_text(weight), task->classes);
    return TENSOR_REQUIRE(options->label_smoothing >= 0 && options->label_smoothing <= 1,
                          TENSOR_ERROR_ARGUMENT, "label_smoothing must be from 0 to 1, not %g",
                          options->label_smoothing);
}

/* Sums `terms`, which has the input's shape, over the classes, each with its weight. */
static tensor_t *tensor_sum_classes(const tensor_classification *task, const tensor_t *terms) {
    const tensor_t *weight = task->options.weight;
    if (weight) {
        for (int axis = task->axis + 1; axis < tensor_dim(terms); axis++)
            weight = tensor_unsqueeze(weight, -1);
        terms = tensor_mul(terms, weight);
    }
    return tensor_sum_dim(terms, TENSOR_DIMS(task->axis), false);
}

/* The target as int64, with the input's shape less the axis of classes. */
static tensor_t *tensor_class_indices(const tensor_classification *task, const tensor_t *input,
                                      const tensor_t *target) {
    tensor_dims shape = tensor_array_of(input)->shape;
    tensor_dims_remove(&shape, task->axis);
    if (shape.count == 0 && tensor_dim(target) == 1 && tensor_numel(target) == 1)
        target = tensor_squeeze(target);
    if (!target) return NULL;
    if (!tensor_dims_equal(&tensor_array_of(target)->shape, &shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the target is %s, but must be %s: the classes of an input of %s are on axis %d",
                           tensor_shape_text(target), tensor_dims_text(&shape), tensor_shape_text(input),
                           task->axis);
    if (!(tensor_dtype_of(target) & (TENSOR_INT64 | TENSOR_UINT8)))
        return TENSOR_FAIL(TENSOR_ERROR_DTYPE,
                           "the target is %s, but classes must be int64: cast it with tensor_long",
                           tensor_dtype_text(target));
    return tensor_long(target);
}

static tensor_t *tensor_loss_of_classes(const tensor_classification *task, const tensor_t *log_probabilities,
                                        const tensor_t *indices) {
    const tensor_cross_entropy_options *options = &task->options;
    int64_t ignored = options->ignore_index.given
                          ? tensor_saturate(options->ignore_index.value, INT64_MIN, INT64_MAX)
                          : TENSOR_DEFAULT_IGNORE_INDEX;
    tensor_t *zero = tensor_scalar_int(0);
    tensor_t *counts = tensor_ne(indices, tensor_scalar_int(ignored));
    indices = tensor_where(counts, indices, zero);
    tensor_t *picked = tensor_gather(log_probabilities, task->axis, tensor_unsqueeze(indices, task->axis));
    picked = tensor_to(tensor_squeeze_dim(picked, task->axis), task->wide);

    tensor_t *weights = counts;
    if (options->weight) {
        weights = tensor_where(counts, tensor_to(tensor_take(options->weight, indices), task->wide), zero);
        picked = tensor_mul(picked, weights);
    }
    if (options->label_smoothing > 0) {
        tensor_t *spread = tensor_mul(tensor_sum_classes(task, log_probabilities),
                                      tensor_scalar(options->label_smoothing / (double)task->classes));
        picked = tensor_add(tensor_mul(picked, tensor_scalar(1 - options->label_smoothing)), spread);
    }
    /* A choice rather than a product, since what is ignored may be infinite. */
    tensor_t *losses = tensor_where(counts, tensor_neg(picked), zero);
    return tensor_reduce_losses(losses, weights, options->reduction, task->dtype);
}

static tensor_t *tensor_loss_of_probabilities(const tensor_classification *task,
                                              const tensor_t *log_probabilities, const tensor_t *target) {
    const tensor_cross_entropy_options *options = &task->options;
    if (options->ignore_index.given && options->ignore_index.value >= 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "ignore_index needs a target of classes, not of probabilities");
    tensor_dtype dtype = tensor_promote(task->dtype, tensor_dtype_of(target));
    target = tensor_to(target, tensor_compute_dtype(dtype));
    if (options->label_smoothing > 0)
        target = tensor_add(tensor_mul(target, tensor_scalar(1 - options->label_smoothing)),
                            tensor_scalar(options->label_smoothing / (double)task->classes));
    tensor_t *losses = tensor_neg(tensor_sum_classes(task, tensor_mul(log_probabilities, target)));
    return tensor_reduce_losses(losses, TENSOR_NONE, options->reduction, dtype);
}

static tensor_t *tensor_negative_likelihood(const tensor_t *input, const tensor_t *target,
                                            const tensor_nll_loss_options *options) {
    tensor_classification task;
    memset(&task, 0, sizeof task);
    if (options) {
        task.options.reduction = options->reduction;
        task.options.weight = options->weight;
        task.options.ignore_index = options->ignore_index;
    }
    if (!tensor_check_classification(&task, input, target)) return NULL;
    return tensor_loss_of_classes(&task, input, tensor_class_indices(&task, input, target));
}

tensor_t *tensor_nll_loss(const tensor_t *log_probabilities, const tensor_t *target) {
    return TENSOR_CALL(tensor_negative_likelihood(log_probabilities, target, NULL));
}

tensor_t *tensor_nll_loss_with(const tensor_t *log_probabilities, const tensor_t *target,
                               const tensor_nll_loss_options *options) {
    return TENSOR_CALL(tensor_negative_likelihood(log_probabilities, target, options));
}

static tensor_t *tensor_softmax_loss(const tensor_t *logits, const tensor_t *target,
                                     const tensor_cross_entropy_options *options) {
    tensor_classification task;
    memset(&task, 0, sizeof task);
    if (options) task.options = *options;
    if (!tensor_check_classification(&task, logits, target)) return NULL;
    tensor_t *log_probabilities = tensor_log_softmax(tensor_to(logits, task.wide), task.axis);
    if (tensor_is_floating_point(target) &&
        tensor_dims_equal(&tensor_array_of(target)->shape, &tensor_array_of(logits)->shape))
        return tensor_loss_of_probabilities(&task, log_probabilities, target);
    return tensor_loss_of_classes(&task, log_probabilities, tensor_class_indices(&task, logits, target));
}

tensor_t *tensor_cross_entropy(const tensor_t *logits, const tensor_t *target) {
    return TENSOR_CALL(tensor_softmax_loss(logits, target, NULL));
}

tensor_t *tensor_cross_entropy_with(const tensor_t *logits, const tensor_t *target,
                                    const tensor_cross_entropy_options *options) {
    return TENSOR_CALL(tensor_softmax_loss(logits, target, options));
}
