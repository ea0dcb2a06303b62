/* The object behind a tensor_module handle, and what layers are built from. */
#ifndef TENSOR_NN_MODULE_H
#define TENSOR_NN_MODULE_H

#include "core/body.h"
#include "core/table.h"
#include "nn/api/module.h"

/* Walks and forwards recurse, and this many levels fit the smallest usual stack of a thread. */
#define TENSOR_MAX_MODULE_DEPTH 256

TENSOR_HELPER bool tensor_check_module_depth(int depth) {
    return TENSOR_REQUIRE(depth <= TENSOR_MAX_MODULE_DEPTH, TENSOR_ERROR_ARGUMENT,
                          "modules nest more than %d deep", TENSOR_MAX_MODULE_DEPTH);
}

#define TENSOR_TENSOR_ROLES (TENSOR_ROLE_PARAMETER | TENSOR_BUFFER_ROLES)

/* A layer's settings, and then the type name, follow it in the same block. */
typedef struct {
    tensor_object object;
    tensor_table members; /* parameters, buffers and children; the first two may be TENSOR_NONE */
    const char *type_name;
    tensor_forward_fn *forward;
    void *user;
    tensor_destroy_fn *destroy;
    char *extra_repr;        /* from tensor_allocate, or NULL */
    void *pre_hooks, *hooks; /* lists, as in autograd/hooks.h */
    bool is_layer;           /* one of the library's own, whose `user` points to its settings */
    bool training;
} tensor_module_body;

/* NULL, with an error, for anything but a module. */
TENSOR_PRIVATE tensor_module_body *tensor_module_open(const tensor_module *m);

/* A module whose forward gets a copy of `settings` as its `user`. */
TENSOR_PRIVATE tensor_module *tensor_layer_new(const char *type_name, tensor_forward_fn *forward,
                                               const void *settings, size_t bytes);

/* Adds to the settings that a summary shows, after a comma if there are some, and returns `m`. Passes NULL
 * through. The text is that of PyTorch's extra_repr. */
TENSOR_PRIVATE tensor_module *tensor_describe(tensor_module *m, const char *format, ...) TENSOR_FORMAT(2, 3);
/* The same for "name=0.5", and for "name=(3, 3)". One size is repeated for each of `axes`, or stands alone if
 * that is 0. Without sizes nothing is added. */
TENSOR_PRIVATE tensor_module *tensor_describe_float(tensor_module *m, const char *name, double value);
TENSOR_PRIVATE tensor_module *tensor_describe_sizes(tensor_module *m, const char *name, tensor_dims sizes,
                                                    int axes);
/* Python's repr, for its arguments: "1e-05", "True". Up to four can be in use at once. */
TENSOR_PRIVATE const char *tensor_float_repr(double value);

TENSOR_HELPER const char *tensor_bool_repr(bool value) {
    return value ? "True" : "False";
}

/* What a callback is given for an argument: a handle that it cannot release, and that tensor_keep copies. */
TENSOR_HELPER void *tensor_lent(const void *handle) {
    return &((const tensor_handle *)handle)->object->borrowed;
}

typedef enum {
    TENSOR_EVERY_PATH, /* what is shared is listed under each path to it */
    TENSOR_FIRST_PATH
} tensor_listing;

/* All that has one of `roles` in `m` and below, by path and in PyTorch's order; `m` itself is not listed.
 * With TENSOR_ROLE_CHILD the result holds modules. */
TENSOR_PRIVATE tensor_dict *tensor_module_gather(const tensor_module *m, unsigned roles,
                                                 tensor_listing listing);

/* A forward in progress. If it fails, the error's text is given the path to its module. */
typedef struct tensor_forward_frame {
    struct tensor_forward_frame *outer;
    const tensor_module *module;
    int depth;
    bool explained; /* the pending error is older than this forward, or already names its layer */
} tensor_forward_frame;

/* Nothing is to be ended if it is false. */
TENSOR_PRIVATE bool tensor_forward_begin(tensor_forward_frame *frame, const tensor_module *m);
TENSOR_PRIVATE void tensor_forward_end(tensor_forward_frame *frame, bool succeeded);

/* For a layer's own forward call, between those two: the input and the output as the module's hooks leave
 * them. Both pass NULL through. */
TENSOR_PRIVATE const tensor_t *tensor_hooked_input(const tensor_module *m, const tensor_t *input);
TENSOR_PRIVATE tensor_t *tensor_hooked_output(const tensor_module *m, const tensor_t *input,
                                              tensor_t *output);

/* A layer's forward is a callback, outside any public call. This gives its own checks a name to fail under.
 */
#define TENSOR_LAYER_CHECK(check) (tensor_enter("tensor_module_forward"), tensor_leave_bool(check))

/* Raises, with both ways to mend it, unless `t` has the dtype of the layer's `weight`. `name` is "the input".
 */
TENSOR_PRIVATE bool tensor_check_layer_dtype(const tensor_t *t, const char *name, const tensor_t *weight);
/* Registers a new parameter drawn uniformly from within 1 / sqrt(fan_in) of zero. */
TENSOR_PRIVATE bool tensor_add_uniform_parameter(tensor_module *m, const char *name, tensor_dims shape,
                                                 int64_t fan_in);

#endif
