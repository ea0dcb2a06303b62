/* The names in a module's state, and whether another state has the same. */
#ifndef TENSOR_NN_KEYS_H
#define TENSOR_NN_KEYS_H

#include "nn/module.h"

/* The module's own tensors, under the names that its state dict has. */
TENSOR_HELPER tensor_dict *tensor_persistent_state(const tensor_module *m) {
    return tensor_module_gather(m, TENSOR_ROLE_PARAMETER | TENSOR_ROLE_BUFFER, TENSOR_EVERY_PATH);
}

/* Raises, with the names at fault, unless `state` can be loaded into those tensors. */
TENSOR_PRIVATE bool tensor_check_state(const tensor_table *own, const tensor_dict *state, bool strict);

#endif
