/* How views take part in the graph. Each view op records its own derivative. But a write in place gives the
 * base a new history, and every view of it then derives its own from where it lies in the base. */
#ifndef TENSOR_OPS_VIEW_HISTORY_H
#define TENSOR_OPS_VIEW_HISTORY_H

#include "autograd/graph.h"

/* A view of `t` over `array`, without a derivative yet. */
TENSOR_PRIVATE tensor_t *tensor_new_view(const tensor_t *t, const tensor_array *array);
/* The same, recorded with this derivative. */
TENSOR_PRIVATE tensor_t *tensor_record_view(const tensor_t *t, const tensor_array *array,
                                            tensor_derivative *derivative, const void *state,
                                            size_t state_bytes);

/* Where a tensor lies in its storage, in elements. */
typedef struct {
    tensor_dims shape, strides;
    int64_t offset;
} tensor_placement;

typedef struct {
    tensor_placement source, view;
} tensor_view_placement;

TENSOR_PRIVATE void tensor_find_placement(tensor_placement *placement, const tensor_body *body);
/* The derivative of any view at all. Its state is a tensor_view_placement. */
TENSOR_PRIVATE tensor_t *tensor_placed_view_backward(const tensor_step *step, int input);

TENSOR_PRIVATE bool tensor_refresh_stale_view(tensor_body *body);

/* Brings the history of a stale view up to date. Accepts any tensor, and NULL. False with an error. */
TENSOR_INLINE bool tensor_refresh_history(tensor_body *body) {
    return !body || !tensor_is_stale(body) || tensor_refresh_stale_view(body);
}

/* The node of a base after `written` has made a new value for its view. NULL with an error. */
TENSOR_PRIVATE tensor_node *tensor_node_for_base(const tensor_body *view, tensor_node *written);

#endif
