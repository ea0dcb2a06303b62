/* Runs a backward pass. The engine knows no op: the little arithmetic that it needs is handed to it. */
#ifndef TENSOR_AUTOGRAD_ENGINE_H
#define TENSOR_AUTOGRAD_ENGINE_H

#include "autograd/graph.h"

typedef struct {
    tensor_t *(*add)(const tensor_t *a, const tensor_t *b);
    tensor_t *(*add_in_place)(tensor_t *a, const tensor_t *b);
    tensor_t *(*copy)(tensor_t *target, const tensor_t *source);
    /* Sums over broadcast axes and casts, or returns `grad` if it suits the edge already. */
    tensor_t *(*fit)(tensor_t *grad, const tensor_edge *edge);
} tensor_gradient_arithmetic;

typedef struct {
    const tensor_gradient_arithmetic *arithmetic;
    const tensor_edge *roots; /* where the pass starts */
    tensor_t *const *seeds;   /* and with which gradients */
    size_t root_count;
    /* With these, the pass computes only their gradients. Without, it adds to the tensors' own. */
    const tensor_edge *wanted;
    tensor_t **found; /* for each of those: NULL at first, then held if a gradient reached it */
    size_t wanted_count;
    bool retain_graph, create_graph;
} tensor_pass;

TENSOR_PRIVATE bool tensor_run_pass(const tensor_pass *pass);

#endif
