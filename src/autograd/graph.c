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
    tensor_node_free_saved(node);
    for (int input = 0; input < node->input_count; input++)
        tensor_node_drop(node->inputs[input].node);
    for (int output = 0; output < node->output_count; output++)
        tensor_drop(node->outlets[output].hooks);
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
    node->input_count = (int)inputs;
    node->output_count = (int)outputs;
    node->saved_count = (int)saved;
    node->inputs = (tensor_edge *)(node + 1);
    node->outlets = (tensor_outlet *)(node->inputs + inputs);
    node->saved = (tensor_snapshot *)(node->outlets + outputs);
    node->state = node->saved + saved;
    node->destroy_state = NULL;
    for (size_t input = 0; input < inputs; input++)
        tensor_edge_connect(&node->inputs[input], NULL);
    memset(node->outlets, 0, outputs * sizeof(tensor_outlet));
    for (size_t index = 0; index < saved; index++)
        tensor_node_save(node, index, NULL, -1);
    if (state) memcpy(node->state, state, state_bytes);
    return node;
}

static tensor_node *tensor_hold_node_of(const tensor_body *body) {
    if (!body->history.requires_grad) return NULL;
    tensor_counted_hold(body->history.node);
    return (tensor_node *)body->history.node;
}

void tensor_edge_connect(tensor_edge *edge, const tensor_body *body) {
    if (!body) {
        memset(edge, 0, offsetof(tensor_edge, shape) + sizeof edge->shape.count);
        return;
    }
    edge->node = tensor_hold_node_of(body);
    edge->output = body->history.output;
    edge->dtype = body->array.dtype;
    edge->device = body->array.device;
    tensor_dims_assign(&edge->shape, &body->array.shape);
}

void tensor_node_save(tensor_node *node, size_t index, const tensor_body *body, int output) {
    tensor_snapshot *saved = &node->saved[index];
    saved->is_none = !body;
    saved->storage = body ? body->storage : NULL;
    if (!body) return;
    tensor_counted_hold(&body->storage->counted);
    saved->version = body->storage->version;
    saved->node = output >= 0 ? node : tensor_hold_node_of(body);
    saved->output = output >= 0 ? output : body->history.output;
    saved->is_scalar = body->is_scalar;
    saved->array.data = body->array.data;
    saved->array.dtype = body->array.dtype;
    saved->array.device = body->array.device;
    tensor_dims_assign(&saved->array.shape, &body->array.shape);
    tensor_dims_assign(&saved->array.strides, &body->array.strides);
}

tensor_t *tensor_saved(const tensor_step *step, int index) {
    const tensor_node *node = step->node;
    const tensor_snapshot *saved = &node->saved[index];
    if (saved->is_none) return TENSOR_NONE;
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
        tensor_set_history(body, saved->node, saved->output);
    return t;
}

void tensor_keep_gradient(tensor_body *body) {
    tensor_history *history = &body->history;
    tensor_lock(TENSOR_LOCK_GRAPH);
    if (history->backlink) *history->backlink = NULL;
    history->backlink = &((tensor_node *)history->node)->outlets[history->output].keeper;
    *history->backlink = body;
    tensor_unlock(TENSOR_LOCK_GRAPH);
}

static void tensor_stop_keeping_gradient(tensor_history *history) {
    tensor_lock(TENSOR_LOCK_GRAPH);
    *history->backlink = NULL;
    history->backlink = NULL;
    tensor_unlock(TENSOR_LOCK_GRAPH);
}

tensor_node *tensor_set_history(tensor_body *body, tensor_node *node, int output) {
    tensor_history *history = &body->history;
    tensor_node *before = (tensor_node *)history->node;
    tensor_counted_hold(&node->counted);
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
