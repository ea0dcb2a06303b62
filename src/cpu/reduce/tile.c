/* Converts a rectangle of elements in as few and as contiguous runs as its strides allow. */
#include "cpu/reduce/tile.h"

#include "cpu/convert.h"

/* Below this, a run does not repay the call that converts it. */
#define TENSOR_SHORT_RUN 8

void tensor_copy_tile(const tensor_tile_view *to, const tensor_tile_view *from, int64_t count, int64_t length) {
    bool along_lines = to->step + from->step <= to->line_stride + from->line_stride;
    if (count == 1 || length == 1) along_lines = count == 1;
    int64_t run = along_lines ? length : count, runs = along_lines ? count : length;
    int64_t to_strides[2] = {to->line_stride, to->step}, from_strides[2] = {from->line_stride, from->step};
    int inner = along_lines;
    if (to_strides[!inner] == to_strides[inner] * run && from_strides[!inner] == from_strides[inner] * run) {
        run *= runs;
        runs = 1;
    } else if (run < TENSOR_SHORT_RUN && run < runs) {
        inner = !inner;
        run = runs;
        runs = along_lines ? length : count;
    }
    for (int64_t i = 0; i < runs; i++)
        tensor_cpu_convert(to->data + i * to_strides[!inner], to->dtype, to_strides[inner],
                           from->data + i * from_strides[!inner], from->dtype, from_strides[inner], run);
}
