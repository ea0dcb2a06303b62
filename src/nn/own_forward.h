/* What layers share that have a forward of their own, with more arguments or results than one. */
#ifndef TENSOR_NN_OWN_FORWARD_H
#define TENSOR_NN_OWN_FORWARD_H

#include "nn/module.h"
#include "ops/autocast.h"

/* The settings of `m`, if it is the library's layer of that type. Otherwise NULL, with an error. */
TENSOR_HELPER const void *tensor_layer_settings(const tensor_module *m, const char *type_name) {
    const tensor_module_body *module = tensor_module_open(m);
    if (!module) return NULL;
    if (module->is_layer && strcmp(module->type_name, type_name) == 0) return module->user;
    tensor_raise(TENSOR_ERROR_ARGUMENT, "the module is a %s, not the library's %s", module->type_name,
                 type_name);
    return NULL;
}

/* A tensor in the dtype that a layer's products take: its own, unless autocast is on. */
TENSOR_HELPER const tensor_t *tensor_layer_operand(const tensor_t *t) {
    tensor_dtype autocast = tensor_get_autocast();
    return autocast ? tensor_autocast_to(t, autocast) : t;
}

#endif
