/* Ops that cut a tensor into several views. */
#include "ops/api/creation.h"
#include "ops/api/join.h"
#include "ops/api/views.h"
#include "ops/record.h"
#include "ops/view_history.h"

/* One node serves all pieces, so that the backward pass joins their gradients once. Its state is this, and
 * then the size of each piece. */
typedef struct {
    int64_t dim;
    int64_t drops_axis;
} tensor_cut;

static tensor_t *tensor_cut_backward(const tensor_step *step, int input) {
    const tensor_cut *cut = (const tensor_cut *)step->state;
    const int64_t *sizes = (const int64_t *)(cut + 1);
    const tensor_edge *source = &step->inputs[input];
    tensor_t **grads = (tensor_t **)tensor_scratch(step->output_count, sizeof(tensor_t *));
    const tensor_t *zero = tensor_zeros(TENSOR_NO_DIMS, source->dtype | source->device);
    if (!grads || !zero) return NULL;
    for (int piece = 0; piece < step->output_count; piece++) {
        tensor_dims shape = source->shape;
        shape.at[cut->dim] = sizes[piece];
        grads[piece] = step->grads[piece];
        if (grads[piece] == TENSOR_NONE)
            grads[piece] = tensor_expand(zero, shape);
        else if (cut->drops_axis)
            grads[piece] = tensor_unsqueeze(grads[piece], (int)cut->dim);
    }
    tensor_list list = {(size_t)step->output_count, grads};
    return tensor_cat(list, (int)cut->dim);
}

/* A cut into `count` pieces, whose sizes the caller fills in. `dim` exists. NULL with an error. */
static tensor_cut *tensor_new_cut(const tensor_t *t, int dim, int64_t count) {
    const int64_t header = sizeof(tensor_cut) / sizeof(int64_t);
    tensor_cut *cut =
        (tensor_cut *)tensor_scratch(tensor_lesser(count, INT64_MAX - header) + header, sizeof(int64_t));
    if (!cut) return NULL;
    cut->dim = dim < 0 ? dim + tensor_dim(t) : dim;
    cut->drops_axis = false;
    return cut;
}

static tensor_t **tensor_cut_pieces(const tensor_t *t, const tensor_cut *cut, int64_t count) {
    const int64_t *sizes = (const int64_t *)(cut + 1);
    int dim = (int)cut->dim;
    tensor_t **pieces = (tensor_t **)tensor_scratch(count, sizeof(tensor_t *));
    if (!pieces) return NULL;
    tensor_array rest = *tensor_array_of(t);
    for (int64_t piece = 0; piece < count; piece++) {
        tensor_array view = rest;
        view.shape.at[dim] = sizes[piece];
        if (cut->drops_axis) tensor_array_remove_axis(&view, dim);
        pieces[piece] = tensor_new_view(t, &view);
        if (!pieces[piece]) return NULL;
        tensor_view_origin *origin = &tensor_body_of(pieces[piece])->history.view_origin;
        if (*origin == TENSOR_VIEW_PLAIN) *origin = TENSOR_VIEW_SIBLING;
        tensor_array_advance(&rest, dim, sizes[piece]);
    }
    tensor_list results = {(size_t)count, pieces};
    return tensor_record_all(results, tensor_cut_backward, TENSOR_LIST(t), TENSOR_NO_TENSORS, cut,
                             sizeof *cut + (size_t)count * sizeof *sizes)
               ? pieces
               : NULL;
}

/* Each of these functions ends the public call's frame. `count` is -1 after an error. */
static int64_t tensor_leave_with_pieces(tensor_t **pieces, tensor_t **made, int64_t count) {
    return tensor_leave_into(pieces, made, (size_t)count) ? count : -1;
}

static int64_t tensor_leave_with_even_cut(const tensor_t *t, int dim, int64_t count, int64_t size,
                                          bool drops_axis, tensor_t **pieces, int64_t capacity) {
    if (count <= 0 || count > capacity) return tensor_leave_int(count);
    tensor_cut *cut = tensor_new_cut(t, dim, count);
    if (!cut) return tensor_leave_int(-1);
    cut->drops_axis = drops_axis;
    int64_t *sizes = (int64_t *)(cut + 1);
    int64_t left = tensor_size(t, dim);
    for (int64_t piece = 0; piece < count; piece++) {
        sizes[piece] = tensor_lesser(size, left);
        left -= sizes[piece];
    }
    return tensor_leave_with_pieces(pieces, tensor_cut_pieces(t, cut, count), count);
}

static bool tensor_check_piece_count(const char *what, int64_t value) {
    return TENSOR_REQUIRE(value > 0, TENSOR_ERROR_ARGUMENT, "%s must be positive, not %" PRId64, what, value);
}

int64_t tensor_split(const tensor_t *t, int64_t size, int dim, tensor_t **pieces, int64_t capacity) {
    tensor_enter(__func__);
    int64_t length = tensor_size(t, dim);
    if (length < 0 || ((length > 0 || size != 0) && !tensor_check_piece_count("the size of a piece", size)))
        return tensor_leave_int(-1);
    return tensor_leave_with_even_cut(t, dim, length == 0 ? 1 : tensor_divide_up(length, size), size, false,
                                      pieces, capacity);
}

int64_t tensor_chunk(const tensor_t *t, int64_t chunks, int dim, tensor_t **pieces, int64_t capacity) {
    tensor_enter(__func__);
    int64_t length = tensor_size(t, dim);
    if (length < 0 || !tensor_check_piece_count("the number of chunks", chunks)) return tensor_leave_int(-1);
    int64_t size = tensor_divide_up(length, chunks);
    return tensor_leave_with_even_cut(t, dim, length == 0 ? chunks : tensor_divide_up(length, size), size,
                                      false, pieces, capacity);
}

int64_t tensor_unbind(const tensor_t *t, int dim, tensor_t **pieces, int64_t capacity) {
    tensor_enter(__func__);
    return tensor_leave_with_even_cut(t, dim, tensor_size(t, dim), 1, true, pieces, capacity);
}

static bool tensor_check_number_list(const int64_t *numbers, int64_t count) {
    return TENSOR_REQUIRE(count == 0 || (count > 0 && count < INT64_MAX && numbers), TENSOR_ERROR_ARGUMENT,
                          "the list is NULL, or its length of %" PRId64 " is impossible", count);
}

static bool tensor_check_piece_sizes(const tensor_t *t, int dim, const int64_t *sizes, int64_t count) {
    int64_t left = tensor_size(t, dim);
    if (left < 0 || !tensor_check_number_list(sizes, count)) return false;
    for (int64_t piece = 0; piece < count && left >= 0; piece++)
        left = sizes[piece] < 0 ? -1 : left - sizes[piece];
    return TENSOR_REQUIRE(left == 0, TENSOR_ERROR_SHAPE,
                          "the sizes must not be negative, and must add up to %" PRId64
                          ", dimension %d of %s",
                          tensor_size(t, dim), dim, tensor_shape_text(t));
}

int64_t tensor_split_with_sizes(const tensor_t *t, const int64_t *sizes, int64_t count, int dim,
                                tensor_t **pieces, int64_t capacity) {
    tensor_enter(__func__);
    if (!tensor_check_piece_sizes(t, dim, sizes, count)) return tensor_leave_int(-1);
    if (count == 0 || count > capacity) return tensor_leave_int(count);
    tensor_cut *cut = tensor_new_cut(t, dim, count);
    if (!cut) return tensor_leave_int(-1);
    memcpy(cut + 1, sizes, (size_t)count * sizeof *sizes);
    return tensor_leave_with_pieces(pieces, tensor_cut_pieces(t, cut, count), count);
}

/* Ordinary slices, which may overlap. Without `indices`, the longer ones come first. */
static int64_t tensor_leave_with_slices(const tensor_t *t, int dim, const int64_t *indices, int64_t count,
                                        tensor_t **pieces, int64_t capacity) {
    int64_t length = tensor_size(t, dim);
    if (length < 0 || count > capacity) return tensor_leave_int(length < 0 ? -1 : count);
    tensor_t **slices = (tensor_t **)tensor_scratch(count, sizeof(tensor_t *));
    int64_t start = 0;
    for (int64_t piece = 0; slices && piece < count; piece++) {
        int64_t stop = length;
        if (piece < count - 1)
            stop = indices ? indices[piece] : start + length / count + (piece < length % count);
        slices[piece] = tensor_slice(t, dim, start, stop, 1);
        if (!slices[piece]) return tensor_leave_int(-1);
        start = stop;
    }
    return tensor_leave_with_pieces(pieces, slices, count);
}

int64_t tensor_tensor_split(const tensor_t *t, int64_t sections, int dim, tensor_t **pieces,
                            int64_t capacity) {
    tensor_enter(__func__);
    if (!tensor_check_piece_count("the number of sections", sections)) return tensor_leave_int(-1);
    return tensor_leave_with_slices(t, dim, NULL, sections, pieces, capacity);
}

int64_t tensor_tensor_split_indices(const tensor_t *t, const int64_t *indices, int64_t count, int dim,
                                    tensor_t **pieces, int64_t capacity) {
    tensor_enter(__func__);
    if (!tensor_check_number_list(indices, count)) return tensor_leave_int(-1);
    return tensor_leave_with_slices(t, dim, indices, count + 1, pieces, capacity);
}
