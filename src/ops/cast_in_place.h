/* A cast to a narrower dtype within the tensor's own memory, of which the rest is then freed. It touches no
 * fresh page, which is most of what casting a large model costs, and never holds both forms at once. */
#ifndef TENSOR_OPS_CAST_IN_PLACE_H
#define TENSOR_OPS_CAST_IN_PLACE_H

#include "core/body.h"

/* True for a large tensor on the CPU that alone has all of its memory, if `dtype` is narrower. */
TENSOR_PRIVATE bool tensor_can_cast_in_place(const tensor_t *t, tensor_dtype dtype);
/* For such a tensor, or one that has the dtype by now. It acts as tensor_replace_data, and cannot fail. */
TENSOR_PRIVATE void tensor_cast_in_place(tensor_t *t, tensor_dtype dtype);

#endif
