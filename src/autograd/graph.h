/* The graph. A tensor that requires gradients points to a node, and a node to the nodes of its inputs. Nodes
 * keep what they save as bare arrays and point back to tensors only weakly, so references form no cycle. */
#ifndef TENSOR_AUTOGRAD_GRAPH_H
#define TENSOR_AUTOGRAD_GRAPH_H

#include "autograd/api/mode.h"
#include "autograd/step.h"

/* Where the gradient of one output of a node arrives. */
typedef struct {
    tensor_body *keeper; /* receives it in history.grad; not held, and guarded by TENSOR_LOCK_GRAPH */
    void *hooks;         /* the first hook, held */
} tensor_outlet;

typedef struct {
    tensor_storage *storage;  /* held; NULL for TENSOR_NONE, and once it is freed */
    uint64_t version;         /* that the storage must still have */
    struct tensor_node *node; /* that made it; held unless it is the saving node itself; or NULL */
    int output;
    bool is_none, is_scalar;
    tensor_array array;
} tensor_snapshot;

/* The arrays follow it in the same block. A leaf has a node without inputs or a derivative. */
typedef struct tensor_node {
    tensor_counted counted;
    const char *name;
    tensor_derivative *derivative;
    int input_count, output_count, saved_count;
    tensor_edge *inputs;
    tensor_outlet *outlets;
    tensor_snapshot *saved;
    void *state;
    void (*destroy_state)(void *state); /* may be NULL */
} tensor_node;

/* A node with one reference, named after the call in progress. It has room for this many inputs and saved
 * tensors, but none yet. NULL with an error. */
TENSOR_PRIVATE tensor_node *tensor_node_new(tensor_derivative *derivative, size_t inputs, size_t outputs,
                                            size_t saved, const void *state, size_t state_bytes);

TENSOR_HELPER tensor_node *tensor_node_hold(tensor_node *node) {
    tensor_counted_hold((tensor_counted *)node);
    return node;
}

TENSOR_HELPER void tensor_node_drop(tensor_node *node) {
    tensor_counted_drop((tensor_counted *)node);
}

TENSOR_INLINE tensor_node *tensor_hold_node_of(const tensor_body *body) {
    return body->history.requires_grad ? tensor_node_hold((tensor_node *)body->history.node) : NULL;
}

/* These two add an input and a saved tensor; NULL stands for TENSOR_NONE. They read the history of `body` as
 * it stands, so a stale view has to be refreshed first. */
TENSOR_INLINE void tensor_node_connect(tensor_node *node, const tensor_body *body) {
    tensor_edge *edge = &node->inputs[node->input_count++];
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

/* `output` is which of the node's own outputs `body` is, or -1. */
TENSOR_PRIVATE void tensor_node_save(tensor_node *node, const tensor_body *body, int output);
TENSOR_PRIVATE void tensor_node_free_saved(tensor_node *node);

/* Makes `body` that output of `node`. Takes over a reference to it, and returns the node before, for the
 * caller to drop. */
TENSOR_PRIVATE tensor_node *tensor_set_history(tensor_body *body, tensor_node *node, int output);
/* Has the outlet of `body` deliver its gradient to it. */
TENSOR_PRIVATE void tensor_keep_gradient(tensor_body *body);

/* The base of a view, unless a cast has given that other data since. Otherwise NULL. */
TENSOR_HELPER tensor_body *tensor_base_of(const tensor_body *body) {
    tensor_body *base = body->history.base ? tensor_body_of(body->history.base) : NULL;
    return base && base->storage == body->storage ? base : NULL;
}

/* A recorded write has changed its base since it last had its history from there. */
TENSOR_HELPER bool tensor_is_stale(const tensor_body *body) {
    const tensor_body *base = tensor_base_of(body);
    return base && base->history.revision != TENSOR_ATOMIC_LOAD(&body->history.revision) &&
           body->history.view_origin != TENSOR_VIEW_UNTRACKED;
}

TENSOR_HELPER bool tensor_needs_gradient(const tensor_body *body) {
    return body->history.requires_grad || tensor_is_stale(body);
}

/* It requires gradients, and no recorded op made it. */
TENSOR_HELPER bool tensor_is_variable(const tensor_body *body) {
    return !tensor_is_stale(body) && body->history.requires_grad &&
           !((tensor_node *)body->history.node)->derivative;
}

#endif
