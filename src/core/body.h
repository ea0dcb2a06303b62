/* The object behind a tensor_t handle, and the ways to make one. Nothing here records gradients. */
#ifndef TENSOR_CORE_BODY_H
#define TENSOR_CORE_BODY_H

#include "base/call.h"
#include "core/api/inspect.h"
#include "core/array.h"
#include "core/number.h"
#include "core/storage.h"

typedef enum {
    TENSOR_VIEW_PLAIN,
    TENSOR_VIEW_UNTRACKED, /* taken while gradients were off */
    TENSOR_VIEW_SIBLING,   /* one of several from one call */
    TENSOR_VIEW_OPAQUE /* made by a user's function, whose backward its place in the base cannot replace */
} tensor_view_origin;

/* A tensor's place in the graph. The core only releases it; autograd gives it meaning. */
typedef struct {
    tensor_counted *node;          /* what made it, or for a leaf what collects its gradient; or NULL */
    tensor_t *grad;                /* held, or NULL */
    tensor_t *base;                /* held: for a view, the tensor at the root of its chain of views */
    struct tensor_body **backlink; /* where the node points back to it, if the node delivers `grad` */
    uint64_t revision;             /* counts recorded writes; a view is stale when it lags its base */
    int output;                    /* which of the node's outputs it is */
    tensor_view_origin view_origin;
    bool requires_grad;
} tensor_history;

typedef struct tensor_body {
    tensor_object object;
    tensor_storage *storage;
    int64_t numel;
    bool is_contiguous;
    bool is_scalar; /* from tensor_scalar: a Python number, which ranks lowest in promotion */
    tensor_history history;
    tensor_array array;
} tensor_body;

TENSOR_PRIVATE const tensor_kind *tensor_body_kind(void);
/* Cuts a backlink. */
TENSOR_PRIVATE void tensor_stop_keeping_gradient(tensor_history *history);

/* True for a tensor. Raises for NULL, TENSOR_NONE and other objects. */
TENSOR_INLINE bool tensor_valid(const tensor_t *t) {
    return tensor_object_of(t, tensor_body_kind()) != NULL;
}

/* For a call that only reads a field and so needs no frame: the body, or NULL with an error in its name. */
TENSOR_PRIVATE const tensor_body *tensor_inspect(const tensor_t *t, const char *call);

/* All are tensors, and on one device. A 0-dim tensor on the CPU goes with any device. */
TENSOR_PRIVATE bool tensor_all_valid(tensor_list tensors);

/* All that follows takes tensors that are known to be valid. */

TENSOR_INLINE tensor_body *tensor_body_of(const tensor_t *t) {
    return (tensor_body *)((const tensor_handle *)t)->object;
}

TENSOR_INLINE const tensor_array *tensor_array_of(const tensor_t *t) {
    return &tensor_body_of(t)->array;
}

/* For a message: tensor_dims_text of its shape, and the name of its dtype. */
TENSOR_HELPER const char *tensor_shape_text(const tensor_t *t) {
    return tensor_dims_text(&tensor_array_of(t)->shape);
}

TENSOR_HELPER const char *tensor_dtype_text(const tensor_t *t) {
    return tensor_traits(tensor_array_of(t)->dtype)->name;
}

/* Checks the user's options, and fills in the dtype and device that they leave out: from `inherited`, and
 * what that too leaves out from the defaults. Flags stay. TENSOR_REQUIRES_GRAD needs a floating dtype. */
TENSOR_PRIVATE bool tensor_resolve_options(tensor_options *options, tensor_options inherited);

/* Uninitialised tensors. They check the shape; `options` is resolved. TENSOR_REQUIRES_GRAD is ignored. */
TENSOR_PRIVATE tensor_t *tensor_new(const tensor_dims *shape, tensor_options options);
TENSOR_PRIVATE tensor_t *tensor_new_strided(const tensor_dims *shape, const tensor_dims *strides,
                                            tensor_options options);
/* With the shape and memory order of `t`: PyTorch's preserve_format. */
TENSOR_PRIVATE tensor_t *tensor_new_like(const tensor_t *t, tensor_options options);
/* A 0-dim tensor on the CPU. */
TENSOR_PRIVATE tensor_t *tensor_new_number(tensor_number number, tensor_dtype dtype);
/* A tensor without history over `array`, which lies within `storage`. Takes a reference of its own. */
TENSOR_PRIVATE tensor_t *tensor_new_over(tensor_storage *storage, const tensor_array *array);

/* Checks a layout from the user, and gives the bytes that it spans. */
TENSOR_PRIVATE bool tensor_check_layout(const tensor_dims *shape, const tensor_dims *strides,
                                        tensor_dtype dtype, size_t *bytes);

/* Makes `t` look at the data of `source`, whatever its dtype, shape and device. Every handle to `t` follows,
 * and it keeps its place in the graph; its views keep the old data. Cannot fail. */
TENSOR_PRIVATE void tensor_replace_data(tensor_t *t, const tensor_t *source);

/* PyTorch's result_type: tensors with dimensions outrank 0-dim ones, and those outrank scalars. */
TENSOR_PRIVATE tensor_dtype tensor_common_dtype(tensor_list tensors);
/* For products and layers. Raises with both dtypes and the cast that mends it. The names are "the input". */
TENSOR_PRIVATE bool tensor_check_same_dtype(const tensor_t *t, const char *name, const tensor_t *reference,
                                            const char *reference_name);
/* The same where neither sets the dtype, so that the cast to advise is one that loses nothing. */
TENSOR_PRIVATE bool tensor_check_peer_dtypes(const tensor_t *a, const char *a_name, const tensor_t *b,
                                             const char *b_name);

TENSOR_HELPER tensor_ranked tensor_leave_ranked(tensor_ranked result) {
    tensor_t *both[2] = {result.values, result.indices};
    if (!result.values || !result.indices) both[0] = both[1] = result.values = result.indices = NULL;
    tensor_leave_with(both, 2);
    return result;
}

/* TENSOR_CALL for a pair. If either is NULL, both are. */
#define TENSOR_CALL_RANKED(expression) (tensor_enter(__func__), tensor_leave_ranked(expression))

#endif
