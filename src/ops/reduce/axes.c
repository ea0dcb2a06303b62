/* Checks the axes of a reduction, and reduces several of them with a kernel that takes one. */
#include "ops/reduce/axes.h"

#include "ops/api/copy.h"
#include "ops/autocast.h"
#include "ops/output.h"

/* A contiguous axis of this length streams well enough to go first, even when another is longer. */
#define TENSOR_STREAMING_LENGTH 64

static bool tensor_has_axis(tensor_axes axes, int axis) {
    return axes >> axis & 1;
}

static void tensor_start_reduction(tensor_reduced_axes *reduction, const tensor_t *t, tensor_axes axes,
                                   bool keepdim) {
    const tensor_dims *shape = &tensor_array_of(t)->shape;
    reduction->axes = axes & (((tensor_axes)1 << shape->count) - 1);
    reduction->keepdim = keepdim;
    reduction->parameter = 0;
    reduction->count = 1;
    for (int axis = 0; axis < shape->count; axis++)
        if (tensor_has_axis(axes, axis)) reduction->count *= shape->at[axis];
}

bool tensor_reduction_over(tensor_reduced_axes *reduction, const tensor_t *t, tensor_dims *dims,
                           bool keepdim) {
    tensor_axes axes = ~(tensor_axes)0;
    if (!tensor_valid(t)) return false;
    if (dims->count != 0 &&
        !(tensor_check_dims(dims) && tensor_wrap_axes(dims, tensor_array_of(t)->shape.count, &axes)))
        return false;
    tensor_start_reduction(reduction, t, axes, keepdim);
    return true;
}

bool tensor_reduction_along(tensor_reduced_axes *reduction, const tensor_t *t, int *dim, bool keepdim) {
    if (!tensor_valid(t) || !tensor_wrap_dim(dim, tensor_array_of(t)->shape.count)) return false;
    tensor_start_reduction(reduction, t, (tensor_axes)1 << *dim, keepdim);
    return true;
}

bool tensor_check_reduction_has_elements(const tensor_reduced_axes *reduction, const tensor_t *t) {
    return TENSOR_REQUIRE(
        reduction->count > 0, TENSOR_ERROR_SHAPE,
        "cannot choose an element along an empty dimension of %s: reduce only dimensions that have elements",
        tensor_shape_text(t));
}

tensor_dims tensor_reduction_dims(const tensor_reduced_axes *reduction) {
    tensor_dims dims = TENSOR_ZEROED;
    for (int axis = 0; reduction->axes >> axis; axis++)
        if (tensor_has_axis(reduction->axes, axis)) dims.at[dims.count++] = axis;
    return dims;
}

tensor_dtype tensor_requested_dtype(const tensor_reduce_options *options, tensor_dtype otherwise) {
    if (!options || !options->dtype) return otherwise;
    return tensor_check_dtype(options->dtype) ? options->dtype : (tensor_dtype)TENSOR_DEFAULT;
}

tensor_dtype tensor_total_dtype(const tensor_t *t, const tensor_reduce_options *options) {
    if (!tensor_valid(t)) return TENSOR_DEFAULT;
    tensor_dtype dtype = tensor_array_of(t)->dtype;
    if (dtype & TENSOR_HALVES && tensor_autocast_here()) dtype = TENSOR_FLOAT32;
    return tensor_requested_dtype(options, dtype & TENSOR_FLOATS ? dtype : (tensor_dtype)TENSOR_INT64);
}

const tensor_t *tensor_cast_if_lossy(const tensor_t *t, tensor_dtype dtype) {
    tensor_dtype own = tensor_array_of(t)->dtype;
    if (own == dtype || (dtype == tensor_compute_dtype(dtype) && tensor_promote(own, dtype) == dtype))
        return t;
    return tensor_to(t, dtype);
}

/* ---- Running the kernel ---- */

tensor_t *tensor_new_reduced(const tensor_t *t, const tensor_reduced_axes *reduction, tensor_dtype dtype,
                             tensor_array *kept) {
    const tensor_array *source = tensor_array_of(t);
    tensor_dims shape;
    shape.count = 0;
    kept->shape.count = source->shape.count;
    for (int axis = 0; axis < source->shape.count; axis++) {
        bool reduced = tensor_has_axis(reduction->axes, axis);
        kept->shape.at[axis] = reduced ? 1 : source->shape.at[axis];
        if (!reduced || reduction->keepdim) shape.at[shape.count++] = kept->shape.at[axis];
    }
    tensor_t *result = tensor_new(&shape, dtype | source->device);
    if (!result) return NULL;
    tensor_contiguous_strides(&kept->shape, &kept->strides);
    kept->data = tensor_array_of(result)->data;
    kept->dtype = dtype;
    kept->device = source->device;
    return result;
}

/* Merges those of `axes` that run on from each other in memory, and returns the ones still longer than 1. */
static tensor_axes tensor_merge_axes(tensor_array *array, tensor_axes axes) {
    int64_t *sizes = array->shape.at;
    const int64_t *strides = array->strides.at;
    const int count = array->shape.count;
    for (int axis = 0; axis < count; axis++)
        if (sizes[axis] == 1) axes &= ~((tensor_axes)1 << axis);
    for (int inner = 0; inner < count; inner++) {
        for (int outer = 0; outer < count && tensor_has_axis(axes, inner); outer++) {
            if (outer == inner || !tensor_has_axis(axes, outer)) continue;
            if (strides[outer] != strides[inner] * sizes[inner]) continue;
            sizes[inner] *= sizes[outer];
            sizes[outer] = 1;
            axes &= ~((tensor_axes)1 << outer);
            outer = -1; /* the longer axis may now reach one that was passed over */
        }
    }
    return axes;
}

/* The longest axis leaves the smallest temporary. `otherwise` serves when there are none. */
static int tensor_next_axis(const tensor_array *array, tensor_axes axes, int otherwise) {
    int longest = -1;
    for (int axis = 0; axis < array->shape.count; axis++) {
        if (!tensor_has_axis(axes, axis)) continue;
        if (array->strides.at[axis] == 1 && array->shape.at[axis] >= TENSOR_STREAMING_LENGTH) return axis;
        if (longest < 0 || array->shape.at[axis] > array->shape.at[longest]) longest = axis;
    }
    return longest < 0 ? otherwise : longest;
}

/* Room for `source` with one axis reduced, in the same memory order. */
static const tensor_array *tensor_new_partial_totals(const tensor_array *source, int axis,
                                                     tensor_dtype dtype) {
    tensor_array reduced = *source;
    const tensor_array *model = &reduced;
    tensor_dims strides;
    reduced.shape.at[axis] = 1;
    tensor_result_strides(&reduced.shape, &model, 1, &strides);
    const tensor_t *totals = tensor_new_strided(&reduced.shape, &strides, dtype | source->device);
    return totals ? tensor_array_of(totals) : NULL;
}

static bool tensor_fold_into(const tensor_array *target, tensor_array source, tensor_axes axes,
                             const tensor_fold_recipe *recipe) {
    const tensor_array *centers = recipe->centers ? tensor_array_of(recipe->centers) : NULL;
    int any_axis = 0;
    while (axes >> any_axis > 1)
        any_axis++;
    tensor_reduce_task task;
    task.fold = recipe->fold;
    task.compute = recipe->compute;
    for (;;) {
        axes = tensor_merge_axes(&source, axes);
        int axis = tensor_next_axis(&source, axes, any_axis);
        axes &= ~((tensor_axes)1 << axis);
        const tensor_array *operands[] = {
            &source, axes ? tensor_new_partial_totals(&source, axis, task.compute) : target, centers};
        if (!operands[1]) return false;
        tensor_lines_build(&task.lines, operands, centers ? 3 : 2, axis);
        task.divisor = axes ? 1 : recipe->divisor;
        task.root = !axes && recipe->root;
        if (!TENSOR_LAUNCH(source.device, reduce, &task)) return false;
        if (!axes) return true;
        source = *operands[1];
        centers = NULL;
        if (task.fold == TENSOR_FOLD_SQUARES) task.fold = TENSOR_FOLD_SUM;
    }
}

tensor_fold_recipe tensor_plain_fold(tensor_fold_kind fold, tensor_dtype result) {
    tensor_fold_recipe recipe = {fold, tensor_compute_dtype(result), result, 1, false, NULL};
    return recipe;
}

tensor_t *tensor_fold_axes(const tensor_t *t, const tensor_reduced_axes *reduction,
                           const tensor_fold_recipe *recipe) {
    tensor_array target;
    tensor_t *result = tensor_new_reduced(t, reduction, recipe->result, &target);
    if (!result) return NULL;
    if (tensor_body_of(t)->numel == 0) {
        double identity = recipe->fold == TENSOR_FOLD_PRODUCT ? 1 : 0;
        return tensor_fill_new(result, tensor_float_number(recipe->divisor == 0 ? NAN : identity));
    }
    return tensor_fold_into(&target, *tensor_array_of(t), reduction->axes, recipe) ? result : NULL;
}

/* ---- The _out forms ---- */

tensor_t *tensor_reduce_to_out(tensor_t *out, tensor_reduce_fn *reduce, const tensor_t *t,
                               const tensor_dims *dims, bool keepdim) {
    if (!tensor_valid(out)) return NULL;
    tensor_reduce_options options = {tensor_array_of(out)->dtype};
    return tensor_deliver(out, reduce(t, *dims, keepdim, &options));
}

static bool tensor_check_exact_out(const tensor_t *out, const tensor_t *result) {
    if (!tensor_check_out(out, TENSOR_LIST(result))) return false;
    const tensor_array *given = tensor_array_of(out), *wanted = tensor_array_of(result);
    return TENSOR_REQUIRE(
        given->dtype == wanted->dtype &&
            (tensor_body_of(out)->numel == 0 || tensor_dims_equal(&given->shape, &wanted->shape)),
        given->dtype == wanted->dtype ? TENSOR_ERROR_SHAPE : TENSOR_ERROR_DTYPE,
        "out is %s %s but the result is %s %s: give it that dtype, and that shape or no elements",
        tensor_dtype_text(out), tensor_shape_text(out), tensor_dtype_text(result), tensor_shape_text(result));
}

tensor_t *tensor_deliver_exactly(tensor_t *out, const tensor_t *result) {
    return tensor_valid(result) && tensor_check_exact_out(out, result) ? tensor_deliver(out, result) : NULL;
}

/* `out`, or if it has no elements a tensor of the shape that it is to take. */
static tensor_t *tensor_room_in(tensor_t *out, const tensor_t *result) {
    if (!tensor_valid(result) || !tensor_check_exact_out(out, result)) return NULL;
    return tensor_body_of(out)->numel > 0 ? out : tensor_new_like(result, tensor_options_of(out));
}

/* All that needs memory comes first, so that a failure leaves both as they were. */
tensor_ranked tensor_deliver_ranked(tensor_ranked out, tensor_ranked result) {
    tensor_t *values = tensor_room_in(out.values, result.values);
    tensor_t *indices = values ? tensor_room_in(out.indices, result.indices) : NULL;
    if (!indices || !tensor_assign(values, result.values) || !tensor_assign(indices, result.indices))
        return tensor_pair(NULL, NULL);
    if (values != out.values) tensor_replace_data(out.values, values);
    if (indices != out.indices) tensor_replace_data(out.indices, indices);
    return out;
}
