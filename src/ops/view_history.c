/* Makes views, and differentiates them by their place in memory. */
#include "ops/view_history.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/index.h"
#include "ops/api/views.h"
#include "ops/record.h"

TENSOR_INLINE tensor_t *tensor_make_view(tensor_body *source, const tensor_array *array) {
    tensor_t *view = tensor_new_over(source->storage, array);
    if (!view) return NULL;
    tensor_body *base = tensor_base_of(source) ? tensor_base_of(source) : source;
    tensor_history *history = &tensor_body_of(view)->history;
    tensor_counted_hold(&base->object.counted);
    history->base = (tensor_t *)&base->object.borrowed;
    history->revision = base->history.revision;
    history->view_origin = tensor_is_grad_enabled() ? source->history.view_origin : TENSOR_VIEW_UNTRACKED;
    return view;
}

tensor_t *tensor_new_view(const tensor_t *t, const tensor_array *array) {
    return tensor_make_view(tensor_body_of(t), array);
}

tensor_t *tensor_record_view(const tensor_t *t, const tensor_array *array, tensor_derivative *derivative,
                             const void *state, size_t state_bytes) {
    tensor_body *source = tensor_body_of(t);
    tensor_t *view = tensor_make_view(source, array);
    if (!tensor_needs_gradient(source) || !tensor_is_grad_enabled() || !view ||
        !(array->dtype & TENSOR_FLOATS))
        return view;
    tensor_node *node =
        tensor_refresh_history(source) ? tensor_node_new(derivative, 1, 1, 0, state, state_bytes) : NULL;
    if (!node) return NULL;
    tensor_node_connect(node, source);
    tensor_set_history(tensor_body_of(view), node, 0);
    return view;
}

void tensor_find_placement(tensor_placement *placement, const tensor_body *body) {
    placement->shape = body->array.shape;
    placement->strides = body->array.strides;
    placement->offset = tensor_storage_offset((const tensor_t *)&body->object.borrowed);
}

static tensor_array tensor_placed_array(const tensor_placement *placement) {
    tensor_array array = {NULL, TENSOR_DEFAULT, TENSOR_DEFAULT, placement->shape, placement->strides};
    return array;
}

/* Zeros that stand for the stretch of storage under both; the offsets are moved to count from its start. */
static tensor_t *tensor_storage_gradient(const tensor_t *grad, tensor_view_placement *placed) {
    tensor_array source = tensor_placed_array(&placed->source);
    tensor_array view = tensor_placed_array(&placed->view);
    if (tensor_array_span(&view) == 0) placed->view.offset = placed->source.offset;
    int64_t start = tensor_lesser(placed->source.offset, placed->view.offset);
    placed->source.offset -= start;
    placed->view.offset -= start;
    int64_t end = tensor_greater(placed->source.offset + tensor_array_span(&source),
                                 placed->view.offset + tensor_array_span(&view));
    return tensor_new_zeros(grad, TENSOR_DIMS(end));
}

static tensor_t *tensor_at_placement(const tensor_t *memory, const tensor_placement *placement) {
    return tensor_as_strided(memory, placement->shape, placement->strides, placement->offset);
}

/* Adds `values` into zeroed `memory`, where several may land on one element. Returns `memory`. */
static tensor_t *tensor_add_at_placement(tensor_t *memory, const tensor_placement *placement,
                                         const tensor_t *values) {
    tensor_array array = tensor_placed_array(placement);
    if (!tensor_array_may_overlap_itself(&array))
        return tensor_copy_(tensor_at_placement(memory, placement), values) ? memory : NULL;
    tensor_t *positions =
        tensor_arange_int(0, tensor_numel(memory), 1, TENSOR_INT64 | tensor_device_of(memory));
    return tensor_index_add_(memory, 0, tensor_ravel(tensor_at_placement(positions, placement)),
                             tensor_ravel(tensor_expand(values, placement->shape)));
}

tensor_t *tensor_placed_view_backward(const tensor_step *step, int input) {
    (void)input;
    tensor_view_placement placed = *(const tensor_view_placement *)step->state;
    tensor_t *memory = tensor_storage_gradient(step->grad, &placed);
    tensor_t *grad =
        tensor_at_placement(tensor_add_at_placement(memory, &placed.view, step->grad), &placed.source);
    if (!grad || !tensor_array_may_overlap_itself(tensor_array_of(grad))) return grad;
    /* Positions of the source that are one element share its gradient evenly. */
    tensor_t *sharers = tensor_add_at_placement(tensor_zeros_like(memory, TENSOR_DEFAULT), &placed.source,
                                                tensor_new_ones(memory, TENSOR_NO_DIMS));
    return tensor_div(grad, tensor_at_placement(sharers, &placed.source));
}

/* A node whose first input is the base of `view`, and whose state places the two. */
static tensor_node *tensor_node_on_base(const tensor_body *view, tensor_derivative *derivative,
                                        size_t inputs) {
    const tensor_body *base = tensor_base_of(view);
    tensor_view_placement placed;
    tensor_find_placement(&placed.source, base);
    tensor_find_placement(&placed.view, view);
    tensor_node *node = tensor_node_new(derivative, inputs, 1, 0, TENSOR_STATE(placed));
    if (node) tensor_node_connect(node, base);
    return node;
}

bool tensor_refresh_stale_view(tensor_body *body) {
    if (body->history.view_origin == TENSOR_VIEW_OPAQUE)
        return TENSOR_REFUSE(TENSOR_ERROR_AUTOGRAD,
                             "this output of a function is a view of its input, which has since changed in "
                             "place: return a tensor_clone from the forward");
    tensor_node *node = tensor_node_on_base(body, tensor_placed_view_backward, 1);
    if (!node) return false;
    node->name = "tensor_as_strided";
    /* To the user this is a read, which several threads may make at once. */
    tensor_lock(TENSOR_LOCK_SETUP);
    tensor_node *spare = tensor_is_stale(body) ? tensor_set_history(body, node, 0) : node;
    TENSOR_ATOMIC_STORE(&body->history.revision, tensor_base_of(body)->history.revision);
    tensor_unlock(TENSOR_LOCK_SETUP);
    tensor_node_drop(spare);
    return true;
}

/* The view's new value (input 1) gets the gradient inside the view, and the old base (input 0) the rest. */
static tensor_t *tensor_written_base_backward(const tensor_step *step, int input) {
    tensor_view_placement placed = *(const tensor_view_placement *)step->state;
    tensor_t *memory =
        tensor_add_at_placement(tensor_storage_gradient(step->grad, &placed), &placed.source, step->grad);
    tensor_t *inside = tensor_at_placement(memory, &placed.view);
    if (input == 1) return inside;
    if (step->needed[1]) step->results[1] = tensor_clone(inside);
    return tensor_zero_(inside) ? tensor_at_placement(memory, &placed.source) : NULL;
}

tensor_node *tensor_node_for_base(const tensor_body *view, tensor_node *written) {
    tensor_node *node = tensor_node_on_base(view, tensor_written_base_backward, 2);
    if (!node) return NULL;
    tensor_edge *edge = &node->inputs[node->input_count++];
    edge->node = tensor_node_hold(written);
    edge->output = 0;
    edge->dtype = view->array.dtype;
    edge->device = view->array.device;
    edge->shape = view->array.shape;
    return node;
}
