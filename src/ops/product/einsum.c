/* Evaluates an einsum equation from left to right. Each step sums away what only one side has and nothing
 * later needs, and is then one batched matrix product, or a plain product where no shared label ends. */
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/product.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/product/equation.h"

/* A tensor with a different label on each axis. The tensor is NULL after a failure. */
typedef struct {
    const tensor_t *tensor;
    tensor_dims labels;
} tensor_term;

/* Takes the diagonal of each repeated label. */
static tensor_term tensor_term_of(const tensor_t *operand, const tensor_dims *labels) {
    tensor_term term = {operand, *labels};
    for (int axis = 0; axis < term.labels.count; axis++) {
        int first = tensor_find_label(&term.labels, term.labels.at[axis]);
        if (first == axis) continue;
        term.tensor =
            tensor_movedim(tensor_diagonal(term.tensor, 0, first, axis), TENSOR_DIMS(-1), TENSOR_DIMS(first));
        tensor_dims_remove(&term.labels, axis--);
    }
    return term;
}

/* A term broadcasts along a label that it lacks, so after this all sizes agree. */
static void tensor_term_squeeze(tensor_term *term) {
    for (int axis = term->labels.count - 1; axis >= 0 && term->tensor; axis--) {
        if (tensor_size(term->tensor, axis) != 1) continue;
        term->tensor = tensor_squeeze_dim(term->tensor, axis);
        tensor_dims_remove(&term->labels, axis);
    }
}

/* Sums over the labels that are neither needed later nor among `others`. */
static void tensor_term_sum(tensor_term *term, const bool *needed, const tensor_dims *others) {
    tensor_dims axes = TENSOR_ZEROED;
    for (int axis = term->labels.count - 1; axis >= 0; axis--) {
        if (needed[term->labels.at[axis]] || tensor_find_label(others, term->labels.at[axis]) >= 0) continue;
        axes.at[axes.count++] = axis;
        tensor_dims_remove(&term->labels, axis);
    }
    if (axes.count > 0) term->tensor = tensor_sum_dim(term->tensor, axes, false);
}

/* A view whose axes have these labels, among which are all the term's. The others get size 1. */
static tensor_t *tensor_term_arranged(const tensor_term *term, const tensor_dims *labels) {
    tensor_dims order = TENSOR_ZEROED;
    for (int i = 0; i < labels->count; i++) {
        int axis = tensor_find_label(&term->labels, labels->at[i]);
        if (axis >= 0) order.at[order.count++] = axis;
    }
    tensor_t *view = tensor_permute(term->tensor, order);
    for (int i = 0; i < labels->count; i++)
        if (tensor_find_label(&term->labels, labels->at[i]) < 0) view = tensor_unsqueeze(view, i);
    return view;
}

/* The part that a label plays in the product of two terms. */
typedef enum {
    TENSOR_LABELS_BATCH,
    TENSOR_LABELS_ROWS,
    TENSOR_LABELS_COLUMNS,
    TENSOR_LABELS_SUMMED,
    TENSOR_LABEL_ROLES
} tensor_label_role;

typedef struct {
    tensor_dims labels[TENSOR_LABEL_ROLES];
    const int64_t *sizes;
} tensor_label_groups;

/* Within a group the labels follow the output's order, so that the last step seldom has to permute. */
static tensor_label_groups tensor_group_labels(const tensor_equation *equation, const tensor_term *left,
                                               const tensor_term *right, const bool *needed) {
    tensor_label_groups groups = TENSOR_ZEROED;
    groups.sizes = equation->sizes;
    const tensor_dims *sources[3] = {&equation->output, &left->labels, &right->labels};
    for (int source = 0; source < 3; source++) {
        for (int i = 0; i < sources[source]->count; i++) {
            int64_t label = sources[source]->at[i];
            bool in_left = tensor_find_label(&left->labels, label) >= 0;
            bool in_right = tensor_find_label(&right->labels, label) >= 0;
            tensor_label_role role = in_left ? TENSOR_LABELS_ROWS : TENSOR_LABELS_COLUMNS;
            if (in_left && in_right) role = needed[label] ? TENSOR_LABELS_BATCH : TENSOR_LABELS_SUMMED;
            tensor_dims *group = &groups.labels[role];
            if ((in_left || in_right) && tensor_find_label(group, label) < 0)
                group->at[group->count++] = label;
        }
    }
    return groups;
}

/* The labels of the batch and of two more groups, and the shape that makes matrices of those two. */
static bool tensor_join_label_groups(const tensor_label_groups *groups, tensor_label_role rows,
                                     tensor_label_role columns, tensor_dims *labels, tensor_dims *matrices) {
    *labels = *matrices = groups->labels[TENSOR_LABELS_BATCH];
    for (int axis = 0; axis < labels->count; axis++)
        matrices->at[axis] = groups->sizes[labels->at[axis]];
    for (int side = 0; side < 2; side++) {
        const tensor_dims *group = &groups->labels[side ? columns : rows];
        int64_t size = 1;
        for (int i = 0; i < group->count; i++) {
            if (!tensor_dims_insert(labels, labels->count, group->at[i])) return false;
            size *= groups->sizes[group->at[i]];
        }
        if (!tensor_dims_insert(matrices, matrices->count, size)) return false;
    }
    return true;
}

static tensor_t *tensor_term_as_matrices(const tensor_term *term, const tensor_label_groups *groups,
                                         tensor_label_role rows, tensor_label_role columns) {
    tensor_dims labels, shape;
    if (!tensor_join_label_groups(groups, rows, columns, &labels, &shape)) return NULL;
    return tensor_reshape(tensor_term_arranged(term, &labels), shape);
}

static tensor_term tensor_term_product(const tensor_equation *equation, tensor_term left, tensor_term right,
                                       const bool *needed) {
    tensor_term result = TENSOR_ZEROED;
    bool were_alike = tensor_dtype_of(left.tensor) == tensor_dtype_of(right.tensor);
    tensor_term_sum(&left, needed, &right.labels);
    tensor_term_sum(&right, needed, &left.labels);
    tensor_label_groups groups = tensor_group_labels(equation, &left, &right, needed);
    tensor_dims shape;
    if (!left.tensor || !right.tensor ||
        !tensor_join_label_groups(&groups, TENSOR_LABELS_ROWS, TENSOR_LABELS_COLUMNS, &result.labels, &shape))
        return result;
    if (groups.labels[TENSOR_LABELS_SUMMED].count == 0) {
        result.tensor = tensor_mul(tensor_term_arranged(&left, &result.labels),
                                   tensor_term_arranged(&right, &result.labels));
        return result;
    }
    if (were_alike) {
        /* A sum of integers widens, and may have done so on one side only. */
        tensor_dtype dtype = tensor_promote(tensor_dtype_of(left.tensor), tensor_dtype_of(right.tensor));
        left.tensor = tensor_to(left.tensor, dtype);
        right.tensor = tensor_to(right.tensor, dtype);
    }
    shape = result.labels;
    for (int axis = 0; axis < shape.count; axis++)
        shape.at[axis] = equation->sizes[shape.at[axis]];
    tensor_t *a = tensor_term_as_matrices(&left, &groups, TENSOR_LABELS_ROWS, TENSOR_LABELS_SUMMED);
    tensor_t *b = tensor_term_as_matrices(&right, &groups, TENSOR_LABELS_SUMMED, TENSOR_LABELS_COLUMNS);
    result.tensor = tensor_view(tensor_matmul(a, b), shape);
    return result;
}

/* Marks the labels of the output, and those along which the operands from `next` on vary. */
static void tensor_mark_needed_labels(const tensor_equation *equation, tensor_list operands, size_t next,
                                      bool *needed) {
    memset(needed, 0, TENSOR_LABEL_COUNT * sizeof *needed);
    for (int axis = 0; axis < equation->output.count; axis++)
        needed[equation->output.at[axis]] = true;
    for (size_t i = next; i < operands.count; i++)
        for (int axis = 0; axis < equation->inputs[i].count; axis++)
            if (tensor_size(operands.at[i], axis) != 1) needed[equation->inputs[i].at[axis]] = true;
}

static tensor_t *tensor_evaluate_einsum(const char *text, tensor_list operands) {
    if (!text) return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "the equation is NULL");
    if (operands.count == 0) return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "needs at least one operand");
    tensor_equation equation;
    if (!tensor_all_valid(operands) || !tensor_autocast_all(&operands, tensor_autocast_here()) ||
        !tensor_parse_equation(&equation, text, operands))
        return NULL;

    bool needed[TENSOR_LABEL_COUNT];
    tensor_term result = tensor_term_of(operands.at[0], &equation.inputs[0]);
    if (operands.count == 1) {
        tensor_mark_needed_labels(&equation, operands, 1, needed);
        tensor_term_sum(&result, needed, &equation.output);
    } else {
        tensor_term_squeeze(&result);
    }
    for (size_t i = 1; i < operands.count; i++) {
        tensor_term next = tensor_term_of(operands.at[i], &equation.inputs[i]);
        tensor_term_squeeze(&next);
        tensor_mark_needed_labels(&equation, operands, i + 1, needed);
        result = tensor_term_product(&equation, result, next, needed);
    }
    return tensor_term_arranged(&result, &equation.output);
}

tensor_t *tensor_einsum(const char *equation, tensor_list operands) {
    return TENSOR_CALL(tensor_evaluate_einsum(equation, operands));
}
