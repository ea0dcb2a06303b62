/* Nodes, their edges and what they save. */
#include "autograd/graph.h"

/* So that the counts fit an int, and their sizes a size_t. */
#define TENSOR_MAX_NODE_TENSORS (SIZE_MAX / 1024 < INT_MAX ? SIZE_MAX / 1024 : (size_t)INT_MAX)

void tensor_node_free_saved(tensor_node *node) {
    for (int index = 0; index < node->saved_count; index++) {
        tensor_snapshot *saved = &node->saved[index];
        if (!saved->storage) continue;
        tensor_counted_drop(&saved->storage->counted);
        if (saved->node != node) tensor_node_drop(saved->node);
        saved->storage = NULL;
    }
}

static void tensor_node_destroy(tensor_counted *self) {
    tensor_node *node = (tensor_node *)self;
    if (node->saved_count > 0) tensor_node_free_saved(node);
    for (int input = 0; input < node->input_count; input++)
        tensor_node_drop(node->inputs[input].node);
    for (int output = 0; output < node->output_count; output++)
        if (node->outlets[output].hooks) tensor_drop(node->outlets[output].hooks);
    if (node->destroy_state) node->destroy_state(node->state);
}

tensor_node *tensor_node_new(tensor_derivative *derivative, size_t inputs, size_t outputs, size_t saved,
                             const void *state, size_t state_bytes) {
    static const tensor_kind kind = {"node", tensor_node_destroy};
    if (!TENSOR_REQUIRE((inputs | outputs | saved) <= TENSOR_MAX_NODE_TENSORS, TENSOR_ERROR_MEMORY,
                        "too many tensors to record in one op"))
        return NULL;
    size_t bytes = sizeof(tensor_node) + inputs * sizeof(tensor_edge) + outputs * sizeof(tensor_outlet) +
                   saved * sizeof(tensor_snapshot) + state_bytes;
    tensor_node *node = (tensor_node *)tensor_counted_new(&kind, bytes);
    if (!node) return NULL;
    node->name = tensor_this_thread.call.name;
    node->derivative = derivative;
    node->input_count = node->saved_count = 0;
    node->output_count = (int)outputs;
    node->inputs = (tensor_edge *)(node + 1);
    node->outlets = (tensor_outlet *)(node->inputs + inputs);
    node->saved = (tensor_snapshot *)(node->outlets + outputs);
    node->state = node->saved + saved;
    node->destroy_state = NULL;
    for (size_t output = 0; output < outputs; output++) {
        node->outlets[output].keeper = NULL;
        node->outlets[output].hooks = NULL;
    }
    if (state) memcpy(node->state, state, state_bytes);
    return node;
}

void tensor_node_save(tensor_node *node, const tensor_body *body, int output) {
    tensor_snapshot *saved = &node->saved[node->saved_count++];
    saved->is_none = !body;
    saved->storage = body ? body->storage : NULL;
    if (!body) return;
    tensor_counted_hold(&body->storage->counted);
    saved->version = body->storage->version;
    saved->node = output >= 0 ? node : tensor_hold_node_of(body);
    saved->output = output >= 0 ? output : body->history.output;
    saved->is_scalar = body->is_scalar;
    tensor_array_assign(&saved->array, &body->array);
}

tensor_t *tensor_saved(const tensor_step *step, int index) {
    const tensor_node *node = step->node;
    if (index >= node->saved_count || node->saved[index].is_none) return TENSOR_NONE;
    const tensor_snapshot *saved = &node->saved[index];
    if (!saved->storage)
        return TENSOR_FAIL(
            TENSOR_ERROR_AUTOGRAD,
            "an earlier backward pass freed what %s had saved: set retain_graph in that pass, or "
            "cut the old graph off with tensor_detach",
            node->name);
    if (saved->storage->version != saved->version)
        return TENSOR_FAIL(TENSOR_ERROR_AUTOGRAD,
                           "%s needs the %s tensor of shape %s that %s has since changed in place: change a "
                           "tensor_clone of it, or change it after the backward pass",
                           node->name, tensor_traits(saved->array.dtype)->name,
                           tensor_dims_text(&saved->array.shape), saved->storage->writer);
    tensor_t *t = tensor_new_over(saved->storage, &saved->array);
    if (!t) return NULL;
    tensor_body *body = tensor_body_of(t);
    body->is_scalar = saved->is_scalar;
    if (saved->node && tensor_is_grad_enabled() && (saved->array.dtype & TENSOR_FLOATS))
        tensor_set_history(body, tensor_node_hold(saved->node), saved->output);
    return t;
}

void tensor_keep_gradient(tensor_body *body) {
    tensor_history *history = &body->history;
    tensor_lock(TENSOR_LOCK_GRAPH);
    if (history->backlink) *history->backlink = NULL;
    history->backlink = &((tensor_node *)history->node)->outlets[history->output].keeper;
    *history->backlink = body;
    body->object.counted.is_watched = true;
    tensor_unlock(TENSOR_LOCK_GRAPH);
}

tensor_node *tensor_set_history(tensor_body *body, tensor_node *node, int output) {
    tensor_history *history = &body->history;
    tensor_node *before = (tensor_node *)history->node;
    history->node = &node->counted;
    history->output = output;
    history->requires_grad = true;
    /* tensor_retain_grad follows the tensor's latest value, but a former leaf never asked for it. */
    if (history->backlink && before->derivative)
        tensor_keep_gradient(body);
    else if (history->backlink)
        tensor_stop_keeping_gradient(history);
    return before;
}
