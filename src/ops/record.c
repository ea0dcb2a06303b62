/* Records ops in the graph, those that write in place included. */
#include "ops/record.h"
#include "ops/view_history.h"

tensor_t *tensor_no_gradient(const tensor_step *step, int input) {
    (void)step;
    (void)input;
    return TENSOR_NONE;
}

tensor_t *tensor_same_gradient(const tensor_step *step, int input) {
    (void)input;
    return (tensor_t *)step->grad;
}

bool tensor_is_recording(tensor_list inputs) {
    if (tensor_this_thread.grad_disabled) return false;
    for (size_t index = 0; index < inputs.count; index++) {
        const tensor_body *body = inputs.at[index] ? tensor_body_of(inputs.at[index]) : NULL;
        if (body && tensor_needs_gradient(body)) return true;
    }
    return false;
}

/* False if one is NULL, as when the clone that an op meant to save has failed. */
TENSOR_INLINE bool tensor_refresh_all(tensor_list tensors) {
    for (size_t index = 0; index < tensors.count; index++) {
        if (!tensors.at[index]) return tensor_valid(tensors.at[index]);
        if (!tensor_refresh_history(tensor_body_of(tensors.at[index]))) return false;
    }
    return true;
}

static int tensor_position_in(tensor_list tensors, const tensor_t *t) {
    for (size_t index = 0; index < tensors.count; index++)
        if (tensors.at[index] && tensor_body_of(tensors.at[index]) == tensor_body_of(t)) return (int)index;
    return -1;
}

tensor_node *tensor_build_node(tensor_list results, tensor_derivative *derivative, tensor_list inputs,
                               tensor_list saved, const void *state, size_t state_bytes) {
    if (!tensor_refresh_all(inputs) || !tensor_refresh_all(saved)) return NULL;
    tensor_node *node =
        tensor_node_new(derivative, inputs.count, results.count, saved.count, state, state_bytes);
    if (!node) return NULL;
    for (size_t index = 0; index < inputs.count; index++)
        tensor_node_connect(node, tensor_body_of(inputs.at[index]));
    for (size_t index = 0; index < saved.count; index++)
        tensor_node_save(node, tensor_body_of(saved.at[index]), tensor_position_in(results, saved.at[index]));
    return node;
}

void tensor_adopt_results(tensor_node *node, tensor_list results) {
    for (size_t index = 0; index < results.count; index++) {
        tensor_body *body = tensor_body_of(results.at[index]);
        if (body && (body->array.dtype & TENSOR_FLOATS))
            tensor_node_drop(tensor_set_history(body, tensor_node_hold(node), (int)index));
    }
    tensor_node_drop(node);
}

bool tensor_record_all(tensor_list results, tensor_derivative *derivative, tensor_list inputs,
                       tensor_list saved, const void *state, size_t state_bytes) {
    for (size_t index = 0; index < results.count; index++)
        if (!results.at[index]) return false;
    if (!tensor_is_recording(inputs)) return true;
    tensor_node *node = tensor_build_node(results, derivative, inputs, saved, state, state_bytes);
    if (node) tensor_adopt_results(node, results);
    return node != NULL;
}

tensor_t *tensor_record(tensor_t *result, tensor_derivative *derivative, tensor_list inputs,
                        tensor_list saved, const void *state, size_t state_bytes) {
    if (!result || !tensor_is_recording(inputs) || !(tensor_array_of(result)->dtype & TENSOR_FLOATS))
        return result;
    tensor_node *node = tensor_build_node(TENSOR_LIST(result), derivative, inputs, saved, state, state_bytes);
    if (!node) return NULL;
    tensor_node_drop(tensor_set_history(tensor_body_of(result), node, 0));
    return result;
}

/* ---- Writes in place ---- */

/* Keeps the nodes of a write for as long as the scope, so that the op may leave before it ends the write. */
typedef struct {
    tensor_object object;
    tensor_node *node, *base_node;
} tensor_pending_write;

static void tensor_pending_write_destroy(tensor_counted *self) {
    tensor_node_drop(((tensor_pending_write *)self)->node);
    tensor_node_drop(((tensor_pending_write *)self)->base_node);
}

static bool tensor_check_recordable(const tensor_body *target, const tensor_body *base) {
    if (base && target->history.view_origin == TENSOR_VIEW_OPAQUE)
        return TENSOR_REFUSE(
            TENSOR_ERROR_AUTOGRAD,
            "cannot change in place an output of a function that shares memory with an input "
            "or another output: change a tensor_clone");
    /* A view that requires gradients over a base that does not goes back to a view that was made a leaf. */
    bool views_variable =
        base && (tensor_is_variable(base) || (tensor_needs_gradient(target) && !base->history.requires_grad));
    if (tensor_is_variable(target) || views_variable)
        return TENSOR_REFUSE(
            TENSOR_ERROR_AUTOGRAD,
            "cannot change %sa leaf that requires gradients in place: turn gradients off with "
            "tensor_set_grad_enabled(false), or change a tensor_clone",
            tensor_is_variable(target) ? "" : "a view of ");
    if (base && target->history.view_origin == TENSOR_VIEW_UNTRACKED)
        return TENSOR_REFUSE(TENSOR_ERROR_AUTOGRAD,
                             "this view was taken with gradients off, and cannot be changed in "
                             "place with them on: take it and change it in the same mode");
    return TENSOR_REQUIRE(
        !base || target->history.view_origin != TENSOR_VIEW_SIBLING, TENSOR_ERROR_AUTOGRAD,
        "cannot change one of several views from one call in place: take it with tensor_narrow "
        "or tensor_select, or change a tensor_clone");
}

bool tensor_begin_write(tensor_write *write, tensor_t *target, tensor_derivative *derivative,
                        tensor_list inputs, tensor_list saved, const void *state, size_t state_bytes) {
    static const tensor_kind pending_kind = {"pending write", tensor_pending_write_destroy};
    const tensor_body *body = tensor_body_of(target);
    write->target = target;
    write->node = write->base_node = NULL;
    if (body->storage->is_read_only)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "the tensor's memory is read-only: change a tensor_clone");
    if (!tensor_is_grad_enabled() || !(body->array.dtype & TENSOR_FLOATS)) return true;
    const tensor_body *base = tensor_base_of(body);
    if (!tensor_is_recording(inputs) && !tensor_needs_gradient(body) &&
        !(base && base->history.requires_grad))
        return true;
    if (!tensor_check_recordable(body, base)) return false;

    tensor_pending_write *pending = (tensor_pending_write *)tensor_object_new(&pending_kind, sizeof *pending);
    if (!pending) return false;
    write->node = pending->node = tensor_build_node(
        TENSOR_LIST(target), derivative ? derivative : tensor_no_gradient, inputs, saved, state, state_bytes);
    if (!write->node || !base) return write->node != NULL;
    write->base_node = pending->base_node = tensor_node_for_base(body, write->node);
    return write->base_node != NULL;
}

tensor_t *tensor_end_write(tensor_write *write, bool written) {
    if (!written) return NULL;
    tensor_body *body = tensor_body_of(write->target);
    body->storage->version++;
    body->storage->writer = tensor_this_thread.call.name;
    tensor_node *node = write->node;
    if (!node) return write->target;

    for (int index = 0; index < node->saved_count; index++)
        if (node->saved[index].storage && node->saved[index].node == node)
            node->saved[index].version = body->storage->version;
    tensor_body *changed = write->base_node ? tensor_base_of(body) : body;
    changed->history.revision++;
    tensor_node_drop(
        tensor_set_history(changed, tensor_node_hold(write->base_node ? write->base_node : node), 0));
    return write->target;
}
