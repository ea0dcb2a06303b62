/* What ops share when they write into a tensor: the name_ and name_out forms. */
#ifndef TENSOR_OPS_OUTPUT_H
#define TENSOR_OPS_OUTPUT_H

#include "core/body.h"

/* Copies between valid tensors on any devices. `source` broadcasts to `target` and does not overlap it. */
TENSOR_PRIVATE bool tensor_copy_elements(const tensor_t *target, const tensor_t *source);
/* Fills a tensor that was just made, and returns it. Passes NULL through. */
TENSOR_PRIVATE tensor_t *tensor_fill_new(tensor_t *t, tensor_number value);

/* Raises if several positions of `target` are one element, as after tensor_expand. */
TENSOR_PRIVATE bool tensor_check_distinct_elements(const tensor_t *target);
/* Raises unless a result of this dtype may be written to `target`: see tensor_dtype_fits. */
TENSOR_PRIVATE bool tensor_check_result_dtype(tensor_dtype dtype, const tensor_t *target);
/* Raises unless `result` is on the device of `target`, or is 0-dim and on the CPU. */
TENSOR_PRIVATE bool tensor_check_result_device(const tensor_array *result, const tensor_t *target);
/* `operand`, or a copy if a write to `t` could reach it. */
TENSOR_PRIVATE tensor_t *tensor_apart_from(const tensor_t *t, const tensor_t *operand);
/* The checks of a name_out call that are not about shape or dtype. As in PyTorch, it refuses to be recorded.
 */
TENSOR_PRIVATE bool tensor_check_out(const tensor_t *out, tensor_list inputs);

/* The name_ form of an op that has no kernel for it: copies `result` into `t`, gradients included, and
 * returns `t`. The shapes must be equal. If the op saves `t`, compute `result` from tensor_before_write. */
TENSOR_PRIVATE tensor_t *tensor_assign(tensor_t *t, const tensor_t *result);
/* A clone of `t` if tensor_is_recording(inputs), and otherwise `t`. */
TENSOR_PRIVATE const tensor_t *tensor_before_write(const tensor_t *t, tensor_list inputs);
/* The name_out form of such an op:  return TENSOR_CALL(tensor_deliver(out, tensor_cumsum(t, dim)));
 * An `out` without elements takes the result's shape; any other must have it already. */
TENSOR_PRIVATE tensor_t *tensor_deliver(tensor_t *out, const tensor_t *result);

#endif
