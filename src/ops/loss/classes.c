/* Losses over several classes: nll_loss and cross_entropy. */
#include "autograd/api/mode.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/api/index.h"
#include "ops/api/maths.h"
#include "ops/api/scans.h"
#include "ops/api/views.h"
#include "ops/losses.h"
#include "ops/output.h"
#include "ops/record.h"

#define TENSOR_DEFAULT_IGNORE_INDEX (-100)

/* The checked arguments of nll_loss or cross_entropy. */
typedef struct {
    tensor_cross_entropy_options options;
    int axis; /* of the classes */
    int64_t classes, ignored;
    tensor_loss loss;
} tensor_classification;

static bool tensor_check_classification(tensor_classification *task, const tensor_t *input,
                                        const tensor_t *target) {
    tensor_cross_entropy_options *options = &task->options;
    options->weight = tensor_given(options->weight);
    if (!tensor_all_valid(TENSOR_LIST(input, target, options->weight ? options->weight : input)) ||
        !tensor_begin_loss(&task->loss, TENSOR_LIST(input), options->reduction))
        return false;
    const tensor_array *array = tensor_array_of(input);
    if (array->shape.count == 0)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "the input is 0-dim, but must be [classes] or [batch, classes, ...]");
    task->axis = array->shape.count > 1;
    task->classes = array->shape.at[task->axis];
    task->ignored = options->ignore_index.given
                        ? tensor_saturate(options->ignore_index.value, INT64_MIN, INT64_MAX)
                        : TENSOR_DEFAULT_IGNORE_INDEX;

    return tensor_check_class_weight(options->weight, task->classes) &&
           tensor_check_fraction(options->label_smoothing, "label_smoothing");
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
    tensor_t *zero = tensor_scalar_int(0);
    tensor_t *counts = tensor_ne(indices, tensor_scalar_int(task->ignored));
    indices = tensor_where(counts, indices, zero);
    tensor_t *picked = tensor_gather(log_probabilities, task->axis, tensor_unsqueeze(indices, task->axis));
    picked = tensor_loss_operand(&task->loss, tensor_squeeze_dim(picked, task->axis));

    tensor_t *weights = counts;
    if (options->weight) {
        weights = tensor_where(counts,
                               tensor_loss_operand(&task->loss, tensor_take(options->weight, indices)), zero);
        picked = tensor_mul(picked, weights);
    }
    if (options->label_smoothing > 0) {
        tensor_t *spread = tensor_mul(tensor_sum_classes(task, log_probabilities),
                                      tensor_scalar(options->label_smoothing / (double)task->classes));
        picked = tensor_add(tensor_mul(picked, tensor_scalar(1 - options->label_smoothing)), spread);
    }
    /* A choice rather than a product, since what is ignored may be infinite. */
    tensor_t *losses = tensor_where(counts, tensor_neg(picked), zero);
    return tensor_finish_weighted_loss(&task->loss, losses, weights);
}

static tensor_t *tensor_loss_of_probabilities(const tensor_classification *task,
                                              const tensor_t *log_probabilities, const tensor_t *target) {
    const tensor_cross_entropy_options *options = &task->options;
    if (options->ignore_index.given && options->ignore_index.value >= 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "ignore_index needs a target of classes, not of probabilities");
    tensor_loss loss = task->loss;
    loss.dtype = tensor_promote(loss.dtype, tensor_dtype_of(target));
    target = tensor_loss_operand(&loss, target);
    if (options->label_smoothing > 0)
        target = tensor_add(tensor_mul(target, tensor_scalar(1 - options->label_smoothing)),
                            tensor_scalar(options->label_smoothing / (double)task->classes));
    tensor_t *losses = tensor_neg(tensor_sum_classes(task, tensor_mul(log_probabilities, target)));
    return tensor_finish_loss(&loss, losses);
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

/* ---- Plain cross-entropy, as one node from the logits to the loss ---- */

/* Forward if `grad` is NULL. The other two are contiguous. */
static tensor_t *tensor_launch_cross_entropy(tensor_cross_entropy_task task,
                                             const tensor_t *log_probabilities, const tensor_t *indices,
                                             const tensor_t *grad) {
    const tensor_array *source = tensor_array_of(log_probabilities);
    tensor_dims shape = source->shape;
    if (!grad) shape.count = !task.reduces;
    tensor_t *result = tensor_new(&shape, source->dtype | source->device);
    if (!result) return NULL;
    task.log_probabilities = source->data;
    task.targets = (const int64_t *)tensor_array_of(indices)->data;
    task.grad = grad ? tensor_array_of(grad)->data : NULL;
    task.result = tensor_array_of(result)->data;
    return TENSOR_LAUNCH(source->device, cross_entropy, &task) ? result : NULL;
}

/* The probabilities, less one at the target, times the gradient of each row's loss. */
static tensor_t *tensor_cross_entropy_backward(const tensor_step *step, int input) {
    const tensor_cross_entropy_task *task = (const tensor_cross_entropy_task *)step->state;
    tensor_t *log_probabilities = tensor_saved(step, 0), *indices = tensor_saved(step, 1);
    tensor_t *grad = tensor_contiguous(step->grad);
    (void)input;
    if (!log_probabilities || !indices || !grad) return NULL;
    if (!tensor_is_grad_enabled())
        return tensor_launch_cross_entropy(*task, log_probabilities, indices, grad);
    tensor_t *zero = tensor_scalar_int(0), *counts = tensor_ne(indices, tensor_scalar_int(task->ignored));
    if (task->averages) grad = tensor_div(grad, tensor_clamp_min(tensor_sum(counts), tensor_scalar_int(1)));
    tensor_t *errors =
        tensor_scatter_add(tensor_exp(log_probabilities), 1,
                           tensor_unsqueeze(tensor_where(counts, indices, zero), 1), tensor_scalar(-1));
    return tensor_mul(errors, tensor_unsqueeze(tensor_where(counts, grad, zero), 1));
}

static bool tensor_suits_fused_cross_entropy(const tensor_classification *task, const tensor_t *logits,
                                             const tensor_t *indices) {
    tensor_device device = tensor_device_of(logits);
    return tensor_dim(logits) == 2 && tensor_numel(logits) > 0 && !task->options.weight &&
           task->options.label_smoothing == 0 && tensor_device_of(indices) == device &&
           tensor_backend_of(device)->cross_entropy;
}

/* Only second derivatives pass through the history of `log_probabilities`. */
static tensor_t *tensor_fuse_cross_entropy(const tensor_classification *given, const tensor_t *logits,
                                           const tensor_t *log_probabilities, const tensor_t *indices) {
    if (!indices) return NULL;
    tensor_cross_entropy_task task = TENSOR_ZEROED;
    task.dtype = tensor_dtype_of(logits);
    task.rows = tensor_numel(indices);
    task.classes = given->classes;
    task.ignored = given->ignored;
    task.reduces = given->loss.reduction != TENSOR_REDUCTION_NONE;
    task.averages = given->loss.reduction == TENSOR_REDUCTION_MEAN;
    tensor_t *loss = tensor_record(tensor_launch_cross_entropy(task, log_probabilities, indices, NULL),
                                   tensor_cross_entropy_backward, TENSOR_LIST(logits),
                                   TENSOR_LIST(log_probabilities, indices), TENSOR_STATE(task));
    return tensor_to(loss, given->loss.dtype);
}

static tensor_t *tensor_softmax_loss(const tensor_t *logits, const tensor_t *target,
                                     const tensor_cross_entropy_options *options) {
    tensor_classification task;
    memset(&task, 0, sizeof task);
    if (options) task.options = *options;
    if (!tensor_check_classification(&task, logits, target)) return NULL;
    logits = tensor_loss_operand(&task.loss, logits);
    tensor_t *log_probabilities = tensor_log_softmax(logits, task.axis);
    if (!log_probabilities) return NULL;
    if (tensor_is_floating_point(target) &&
        tensor_dims_equal(&tensor_array_of(target)->shape, &tensor_array_of(logits)->shape))
        return tensor_loss_of_probabilities(&task, log_probabilities, target);
    tensor_t *indices = tensor_class_indices(&task, logits, target);
    if (indices && tensor_suits_fused_cross_entropy(&task, logits, indices))
        return tensor_fuse_cross_entropy(&task, logits, log_probabilities, tensor_contiguous(indices));
    return tensor_loss_of_classes(&task, log_probabilities, indices);
}

tensor_t *tensor_cross_entropy(const tensor_t *logits, const tensor_t *target) {
    return TENSOR_CALL(tensor_softmax_loss(logits, target, NULL));
}

tensor_t *tensor_cross_entropy_with(const tensor_t *logits, const tensor_t *target,
                                    const tensor_cross_entropy_options *options) {
    return TENSOR_CALL(tensor_softmax_loss(logits, target, options));
}
