/* ---- Creation --------------------------------------------------------------------------------------------
 *
 * A double acts as a Python float. The twin named _int takes int64_t and acts as a Python int, so its dtype
 * is int64 unless another is given. A name_out form takes its dtype and device from `out`. */
#ifndef TENSOR_OPS_API_CREATION_H
#define TENSOR_OPS_API_CREATION_H

#include "core/api/types.h"

/* torch.tensor, from Python's text for a number or nested lists: "[[1, 2.5], [nan, -inf]]", "[True, False]".
 * Without a dtype it is bool, int64 or the default floating one, whichever holds every value. */
TENSOR_API tensor_t *tensor_literal(const char *text, tensor_options options);
/* Copies row-major elements from host memory. They have the dtype in `options`: nothing is converted. */
TENSOR_API tensor_t *tensor_from_data(const void *data, tensor_dims shape, tensor_options options);
/* Shares the caller's memory, which is aligned for the dtype and on the CPU unless `options` names a device.
 * TENSOR_NO_DIMS for strides means contiguous. `destroy` runs when the last view of it is gone. */
TENSOR_API tensor_t *tensor_from_blob(void *data, tensor_dims shape, tensor_dims strides,
                                      tensor_options options, void *user, tensor_destroy_fn *destroy);

TENSOR_API tensor_t *tensor_empty(tensor_dims shape, tensor_options options);
TENSOR_API tensor_t *tensor_empty_out(tensor_t *out, tensor_dims shape);
TENSOR_API tensor_t *tensor_empty_strided(tensor_dims shape, tensor_dims strides, tensor_options options);
TENSOR_API tensor_t *tensor_zeros(tensor_dims shape, tensor_options options);
TENSOR_API tensor_t *tensor_zeros_out(tensor_t *out, tensor_dims shape);
TENSOR_API tensor_t *tensor_ones(tensor_dims shape, tensor_options options);
TENSOR_API tensor_t *tensor_ones_out(tensor_t *out, tensor_dims shape);
/* A value that overflows the dtype is an error. */
TENSOR_API tensor_t *tensor_full(tensor_dims shape, double value, tensor_options options);
TENSOR_API tensor_t *tensor_full_out(tensor_t *out, tensor_dims shape, double value);
TENSOR_API tensor_t *tensor_full_int(tensor_dims shape, int64_t value, tensor_options options);
TENSOR_API tensor_t *tensor_full_int_out(tensor_t *out, tensor_dims shape, int64_t value);
TENSOR_API tensor_t *tensor_eye(int64_t rows, int64_t columns, tensor_options options);
TENSOR_API tensor_t *tensor_eye_out(tensor_t *out, int64_t rows, int64_t columns);

/* With the shape and memory order of `t`, and its dtype and device unless `options` names others. */
TENSOR_API tensor_t *tensor_empty_like(const tensor_t *t, tensor_options options);
TENSOR_API tensor_t *tensor_zeros_like(const tensor_t *t, tensor_options options);
TENSOR_API tensor_t *tensor_ones_like(const tensor_t *t, tensor_options options);
TENSOR_API tensor_t *tensor_full_like(const tensor_t *t, double value, tensor_options options);
TENSOR_API tensor_t *tensor_full_like_int(const tensor_t *t, int64_t value, tensor_options options);

/* With the dtype and device of `t`. */
TENSOR_API tensor_t *tensor_new_tensor(const tensor_t *t, const char *literal);
TENSOR_API tensor_t *tensor_new_empty(const tensor_t *t, tensor_dims shape);
TENSOR_API tensor_t *tensor_new_empty_strided(const tensor_t *t, tensor_dims shape, tensor_dims strides);
TENSOR_API tensor_t *tensor_new_zeros(const tensor_t *t, tensor_dims shape);
TENSOR_API tensor_t *tensor_new_ones(const tensor_t *t, tensor_dims shape);
TENSOR_API tensor_t *tensor_new_full(const tensor_t *t, tensor_dims shape, double value);
TENSOR_API tensor_t *tensor_new_full_int(const tensor_t *t, tensor_dims shape, int64_t value);

/* From `start` up to but not including `stop`. */
TENSOR_API tensor_t *tensor_arange(double start, double stop, double step, tensor_options options);
TENSOR_API tensor_t *tensor_arange_out(tensor_t *out, double start, double stop, double step);
TENSOR_API tensor_t *tensor_arange_int(int64_t start, int64_t stop, int64_t step, tensor_options options);
TENSOR_API tensor_t *tensor_arange_int_out(tensor_t *out, int64_t start, int64_t stop, int64_t step);
/* Both ends are included. Each value is computed in float64 and rounded once. */
TENSOR_API tensor_t *tensor_linspace(double start, double stop, int64_t steps, tensor_options options);
TENSOR_API tensor_t *tensor_linspace_out(tensor_t *out, double start, double stop, int64_t steps);
/* `base` to the power of each value of tensor_linspace. */
TENSOR_API tensor_t *tensor_logspace(double start, double stop, int64_t steps, double base,
                                     tensor_options options);
TENSOR_API tensor_t *tensor_logspace_out(tensor_t *out, double start, double stop, int64_t steps,
                                         double base);

#endif
