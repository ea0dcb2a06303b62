/* Grids of vectors, and one-hot codes. */
#include "ops/api/elements.h"
#include "ops/api/index.h"
#include "ops/api/join.h"
#include "ops/api/rearrange.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"

/* The axis along which vector `i` runs. */
static int tensor_grid_axis(size_t i, size_t count, tensor_meshgrid_indexing indexing) {
    return (int)(indexing == TENSOR_MESHGRID_XY && count > 1 && i < 2 ? 1 - i : i);
}

/* `grids` has room for TENSOR_MAX_DIMS. Each vector has at least `least` dimensions. */
static bool tensor_make_grids(tensor_list vectors, tensor_meshgrid_indexing indexing, int least,
                              tensor_t **grids) {
    if (!tensor_check_some(vectors)) return false;
    if (vectors.count > TENSOR_MAX_DIMS)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "a grid of %zu vectors would have more than %d dimensions",
                             vectors.count, TENSOR_MAX_DIMS);
    if (indexing != TENSOR_MESHGRID_IJ && indexing != TENSOR_MESHGRID_XY)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "the indexing must be TENSOR_MESHGRID_IJ or TENSOR_MESHGRID_XY");
    tensor_dims shape = {(int)vectors.count, {0}}, line = shape;
    for (size_t i = 0; i < vectors.count; i++) {
        const tensor_t *vector = vectors.at[i];
        if (tensor_dim(vector) < least || tensor_dim(vector) > 1)
            return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "tensor %zu has shape %s, but must be a vector", i,
                                 tensor_shape_text(vector));
        if (!tensor_check_peer_dtypes(vector, "a later vector", vectors.at[0], "the first")) return false;
        shape.at[tensor_grid_axis(i, vectors.count, indexing)] = tensor_numel(vector);
        line.at[i] = 1;
    }
    for (size_t i = 0; i < vectors.count; i++) {
        int axis = tensor_grid_axis(i, vectors.count, indexing);
        line.at[axis] = shape.at[axis];
        grids[i] = tensor_expand(tensor_view(vectors.at[i], line), shape);
        line.at[axis] = 1;
        if (!grids[i]) return false;
    }
    return true;
}

bool tensor_meshgrid(tensor_list tensors, tensor_meshgrid_indexing indexing, tensor_t **results) {
    tensor_t *grids[TENSOR_MAX_DIMS];
    tensor_enter(__func__);
    bool made = tensor_make_grids(tensors, indexing, 0, grids);
    return tensor_leave_into(results, made ? grids : NULL, tensors.count);
}

static tensor_t *tensor_list_combinations(tensor_list vectors) {
    tensor_t *grids[TENSOR_MAX_DIMS];
    if (!tensor_make_grids(vectors, TENSOR_MESHGRID_IJ, 1, grids)) return NULL;
    if (vectors.count == 1) return tensor_same(vectors.at[0]);
    for (size_t i = 0; i < vectors.count; i++)
        grids[i] = tensor_flatten(grids[i], 0, -1);
    vectors.at = grids;
    return tensor_stack(vectors, 1);
}

tensor_t *tensor_cartesian_prod(tensor_list tensors) {
    return TENSOR_CALL(tensor_list_combinations(tensors));
}

static tensor_t *tensor_mark_classes(const tensor_t *t, int64_t classes) {
    if (!tensor_valid(t) || !tensor_check_dtype_in(tensor_dtype_of(t), TENSOR_INT64, "the input"))
        return NULL;
    if (classes < 1 && (classes != -1 || tensor_numel(t) == 0))
        return TENSOR_FAIL(
            TENSOR_ERROR_ARGUMENT,
            "num_classes is %" PRId64 ", but must be positive, or -1 for an input with elements", classes);
    if (classes == -1) {
        tensor_t *greatest = tensor_max(t);
        if (!greatest) return NULL;
        classes = tensor_greater(tensor_item_int(greatest), 0);
        if (!tensor_lengthen(&classes, 1)) return NULL;
    }
    tensor_dims shape = tensor_shape(t);
    if (!tensor_dims_insert(&shape, shape.count, classes)) return NULL;
    tensor_t *zeros = tensor_new_zeroed(&shape, tensor_options_of(t));
    return tensor_scatter_(zeros, -1, tensor_unsqueeze(t, -1), tensor_scalar_int(1));
}

tensor_t *tensor_one_hot(const tensor_t *t, int64_t num_classes) {
    return TENSOR_CALL(tensor_mark_classes(t, num_classes));
}
