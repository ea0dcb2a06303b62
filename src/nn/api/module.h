/* ---- Modules -------------------------------------------------------------------------------------------
 *
 * A module names its parameters (which train), its buffers (which do not) and its children. Paths join names
 * with dots, as in "encoder.0.weight". Modules nest up to 256 deep. Several threads may call forward on one
 * module at once, unless that updates statistics. */
#ifndef TENSOR_NN_API_MODULE_H
#define TENSOR_NN_API_MODULE_H

#include "core/api/dict.h"
#include "ops/api/gradients.h"

typedef struct tensor_module tensor_module;

/* A borrowed run of arguments, which TENSOR_MODULES(a, b) builds as TENSOR_LIST does a tensor_list. */
typedef struct {
    size_t count;
    tensor_module *const *at;
} tensor_module_list;

/* clang-format off */
#ifdef __cplusplus
template <size_t Count> inline tensor_module_list tensor_private_modules(tensor_module *const (&modules)[Count]) {
    return tensor_module_list{Count, modules};
}
#define TENSOR_MODULES(...) (tensor_private_modules({__VA_ARGS__}))
#else
#define TENSOR_MODULES(...) \
    ((tensor_module_list){sizeof((tensor_module *[]){__VA_ARGS__}) / sizeof(tensor_module *), \
                          (tensor_module *[]){__VA_ARGS__}})
#endif
/* clang-format on */

typedef tensor_t *tensor_forward_fn(tensor_module *self, const tensor_t *input, void *user);
/* `forward` is NULL for a plain container. `type_name` is copied. A module starts in training mode. */
TENSOR_API tensor_module *tensor_module_new(const char *type_name, tensor_forward_fn *forward, void *user,
                                            tensor_destroy_fn *destroy);
/* NULL for the library's own layers. */
TENSOR_API void *tensor_module_user(const tensor_module *m);
/* "Linear". The text lasts as long as the module. */
TENSOR_API const char *tensor_module_type_name(const tensor_module *m);
/* The settings that a summary shows after the type name, such as "width=8, causal=True". It is copied. */
TENSOR_API bool tensor_module_set_extra_repr(tensor_module *m, const char *text);

/* A name is not empty and has no dot. Registering it again replaces its value, with one of the same kind: a
 * child, a parameter or a buffer. A child may have several parents, but no module may contain itself. */
TENSOR_API bool tensor_module_add_module(tensor_module *m, const char *name, tensor_module *child);
/* The tensor itself, a floating leaf, becomes the parameter and requires gradients; registered twice, it is
 * tied. Here and for a buffer, TENSOR_NONE reserves the name for a tensor that the module goes without. */
TENSOR_API bool tensor_module_register_parameter(tensor_module *m, const char *name, tensor_t *t);
/* Only a persistent buffer is part of the state dict. */
TENSOR_API bool tensor_module_register_buffer(tensor_module *m, const char *name, tensor_t *t,
                                              bool persistent);
/* A parameter or buffer itself; TENSOR_NONE for the bias of a layer that has none. */
TENSOR_API tensor_t *tensor_module_get(const tensor_module *m, const char *path);
/* The path "" is the module itself. */
TENSOR_API tensor_module *tensor_module_get_submodule(const tensor_module *m, const char *path);
/* Its children, a shared one once. The dictionary gives only their names, for tensor_module_get_submodule. */
TENSOR_API tensor_dict *tensor_module_children(const tensor_module *m);

/* The text of an error ends with the layer that it came from. Layers before that one may have updated their
 * statistics. */
TENSOR_API tensor_t *tensor_module_forward(tensor_module *m, const tensor_t *input);

/* A pre-hook runs before the module's forward and may replace the input. A forward hook runs after it and may
 * replace the output. Each returns TENSOR_NONE for no change. Hooks run in the order of their registration,
 * and last until tensor_hook_remove or the end of the module, whether or not their handle is kept. */
typedef tensor_t *tensor_forward_pre_hook_fn(tensor_module *m, const tensor_t *input, void *user);
typedef tensor_t *tensor_forward_hook_fn(tensor_module *m, const tensor_t *input, const tensor_t *output,
                                         void *user);
TENSOR_API tensor_hook *tensor_module_register_forward_pre_hook(tensor_module *m,
                                                                tensor_forward_pre_hook_fn *hook, void *user,
                                                                tensor_destroy_fn *destroy);
TENSOR_API tensor_hook *tensor_module_register_forward_hook(tensor_module *m, tensor_forward_hook_fn *hook,
                                                            void *user, tensor_destroy_fn *destroy);

/* From here on, each call reaches all that is inside the module too. */

TENSOR_API tensor_module *tensor_module_train(tensor_module *m, bool training);
TENSOR_API tensor_module *tensor_module_eval(tensor_module *m);
TENSOR_API bool tensor_module_is_training(const tensor_module *m);
/* Freezes or thaws the parameters. */
TENSOR_API tensor_module *tensor_module_requires_grad_(tensor_module *m, bool requires_grad);
/* Leaves the parameters without gradients. */
TENSOR_API bool tensor_module_zero_grad(tensor_module *m);

/* Visits each child, and so on down, and then the module. A visit that returns false ends the call; what the
 * earlier ones did stays done. */
typedef bool tensor_apply_fn(tensor_module *m, void *user);
TENSOR_API tensor_module *tensor_module_apply(tensor_module *m, tensor_apply_fn *visit, void *user);

/* PyTorch's repr, with the parameters, dtypes and bytes of each module and of the whole. The first returns as
 * snprintf does. The second adds a newline, and given NULL shows the error. */
TENSOR_API int tensor_module_snprint(char *buffer, size_t size, const tensor_module *m);
#ifndef TENSOR_NO_STDIO
TENSOR_API void tensor_module_print(const tensor_module *m);
#endif

/* Paths for tensor_module_get_submodule, as tensor_module_children gives names. The first is "". */
TENSOR_API tensor_dict *tensor_module_modules(const tensor_module *m);
/* The tensors themselves, by path; a shared one is listed once. */
TENSOR_API tensor_dict *tensor_module_parameters(const tensor_module *m);
TENSOR_API tensor_dict *tensor_module_buffers(const tensor_module *m);
/* Parameters and persistent buffers under each of their paths, detached: they share the module's memory. */
TENSOR_API tensor_dict *tensor_module_state_dict(const tensor_module *m);

/* Copies values in, cast to the module's dtypes and devices, or else changes nothing. A wrong shape is an
 * error, and so are missing and unexpected names if `strict`; one message lists them. A tied tensor needs
 * only one of its names. */
TENSOR_API bool tensor_module_load_state_dict(tensor_module *m, const tensor_dict *state, bool strict);

typedef struct {
    /* No copy: the module's tensors take the state's memory, dtypes and devices, and lose their gradients.
     * Handles, ties and optimizers follow, as after a cast. */
    bool assign;
} tensor_load_state_dict_options;

TENSOR_API bool tensor_module_load_state_dict_with(tensor_module *m, const tensor_dict *state, bool strict,
                                                   const tensor_load_state_dict_options *options);

/* All that a load would object to, or without `strict` pass over. Missing names hold the module's tensors,
 * and the others the state's. On failure all three are NULL. */
typedef struct {
    tensor_dict *missing, *unexpected, *misshapen;
} tensor_incompatible_keys;

TENSOR_API tensor_incompatible_keys tensor_module_incompatible_keys(const tensor_module *m,
                                                                    const tensor_dict *state);

/* In place, all or nothing. A dtype, which must be floating, reaches floating parameters, their gradients and
 * floating buffers; a device reaches all. Handles to them, ties and optimizers follow the cast; views and
 * state dicts taken earlier keep the old data. A pointer from tensor_data_ptr does not outlast the cast. */
TENSOR_API tensor_module *tensor_module_to(tensor_module *m, tensor_options options);
TENSOR_API tensor_module *tensor_module_half(tensor_module *m);
TENSOR_API tensor_module *tensor_module_bfloat16(tensor_module *m);
TENSOR_API tensor_module *tensor_module_float(tensor_module *m);
TENSOR_API tensor_module *tensor_module_double(tensor_module *m);
TENSOR_API tensor_module *tensor_module_cpu(tensor_module *m);
TENSOR_API tensor_module *tensor_module_cuda(tensor_module *m);

#endif
