/* What the kernels over lines share: dealing lines to threads, and moving tiles of them to and from buffers.
 */
#ifndef TENSOR_CPU_REDUCE_TILE_H
#define TENSOR_CPU_REDUCE_TILE_H

#include "core/lines.h"

/* The least number of elements that is worth handing to another thread, at about a cycle for each vector. */
#define TENSOR_LINES_GRAIN 32768
/* Rows of this many interleaved lines are a few pages long. */
#define TENSOR_FEW_LINES 4096

/* Some neighbouring lines, or a stretch of each. Strides are in bytes. */
typedef struct {
    char *data;
    tensor_dtype dtype;
    int64_t line_stride, step;
} tensor_tile_view;

TENSOR_INLINE tensor_tile_view tensor_tile_at(void *data, tensor_dtype dtype, int64_t line_stride,
                                              int64_t step) {
    tensor_tile_view tile = {(char *)data, dtype, line_stride, step};
    return tile;
}

/* An operand within one run of its plan, from element `first` of line `line`. */
TENSOR_INLINE tensor_tile_view tensor_tile_of(const tensor_lines *lines, int operand, char *const *data,
                                              int64_t line, int64_t first) {
    int64_t line_stride = lines->plan.strides[0][operand], step = lines->steps[operand];
    return tensor_tile_at(data[operand] + line * line_stride + first * step, lines->plan.dtypes[operand],
                          line_stride, step);
}

/* True if neighbouring lines lie closer together than the elements of one, so that vectors go across them. */
TENSOR_INLINE bool tensor_lines_interleave(const tensor_lines *lines) {
    return lines->plan.sizes[0] > 1 && (lines->length == 1 || lines->plan.strides[0][0] < lines->steps[0]);
}

/* The least number of lines for a thread, given the least number of elements. */
TENSOR_PRIVATE int64_t tensor_lines_grain(const tensor_lines *lines, int64_t elements);

/* As tensor_plan_run, but each thread has `bytes` of `memory` to itself. False if there is none to be had. */
typedef void tensor_lines_fn(void *context, char *const *data, void *memory, int64_t count);
TENSOR_PRIVATE bool tensor_run_lines(const tensor_lines *lines, int64_t grain, int64_t bytes,
                                     tensor_lines_fn *run, void *context);

/* Converts `length` elements of each of `count` lines. */
TENSOR_PRIVATE void tensor_convert_lines(const tensor_tile_view *to, const tensor_tile_view *from,
                                         int64_t count, int64_t length);

#endif
