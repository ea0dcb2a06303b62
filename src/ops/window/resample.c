/* Resampling by tables, composed of gathers. */
#include "ops/window/resample.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/index.h"
#include "ops/api/maths.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"

bool tensor_new_tap_table(tensor_tap_table *table, int64_t taps, int64_t count) {
    int64_t entries = taps;
    if (!tensor_magnify(&entries, count)) return false;
    table->taps = taps;
    table->count = count;
    table->indices = (int64_t *)tensor_scratch(entries, sizeof(int64_t));
    table->weights = (double *)tensor_scratch(entries, sizeof(double));
    return table->indices && table->weights;
}

bool tensor_adaptive_table(tensor_tap_table *table, int64_t size, int64_t count) {
    int64_t product = size;
    if (!tensor_magnify(&product, count) ||
        !tensor_new_tap_table(table, count == 0 ? 1 : tensor_divide_up(size, count) + (size % count != 0),
                              count))
        return false;
    for (int64_t window = 0; window < count; window++) {
        int64_t first = window * size / count, length = tensor_divide_up((window + 1) * size, count) - first;
        for (int64_t tap = 0; tap < table->taps; tap++) {
            /* Repeats share the last element's weight, since a weight of 0 would turn an infinity into NaN.
             */
            int64_t sharers = tap < length - 1 ? 1 : table->taps - length + 1;
            table->indices[tap * count + window] = first + tensor_lesser(tap, length - 1);
            table->weights[tap * count + window] = 1 / (double)(length * sharers);
        }
    }
    return true;
}

/* One of a table's arrays on the device of `t`, as [taps, count, 1...] to broadcast along `axis`. */
static tensor_t *tensor_table_along(const tensor_tap_table *table, const void *entries, tensor_dtype dtype,
                                    const tensor_t *t, int axis) {
    tensor_dims shape = TENSOR_DIMS(table->taps, table->count);
    while (shape.count <= tensor_dim(t) - axis)
        shape.at[shape.count++] = 1;
    return tensor_from_data(entries, shape, dtype | tensor_device_of(t));
}

static tensor_t *tensor_resample_axis(const tensor_t *t, int axis, const tensor_tap_table *table,
                                      tensor_resampling kind) {
    if (!t) return NULL;
    const tensor_t *indices =
        tensor_flatten(tensor_table_along(table, table->indices, TENSOR_INT64, t, axis), 1, -1);
    if (kind == TENSOR_RESAMPLE_PICK) return tensor_index_select(t, axis, tensor_select(indices, 0, 0));
    tensor_dtype compute = tensor_dtype_of(t) == TENSOR_FLOAT64 ? TENSOR_FLOAT64 : TENSOR_FLOAT32;
    const tensor_t *weights =
        tensor_to(tensor_table_along(table, table->weights, TENSOR_FLOAT64, t, axis), compute);
    tensor_t *total = TENSOR_NONE;
    for (int64_t tap = 0; total && tap < table->taps; tap++) {
        tensor_scope scope = tensor_scope_begin();
        tensor_t *picked = tensor_index_select(t, axis, tensor_select(indices, 0, tap));
        tensor_t *weight = tensor_select(weights, 0, tap);
        total = tap == 0 ? tensor_mul(picked, weight) : tensor_addcmul_(total, picked, weight, 1);
        total = (tensor_t *)tensor_scope_return(scope, total);
    }
    /* The cast saturates. */
    return tensor_dtype_of(t) == TENSOR_UINT8 ? tensor_byte(tensor_add_(total, tensor_scalar(0.5))) : total;
}

tensor_t *tensor_resample(const tensor_t *input, const tensor_tap_table *tables, tensor_resampling kind) {
    /* A gather's result is contiguous, so the channels go where they are in memory. */
    bool channels_last = tensor_suggests_channels_last(input);
    tensor_t *result =
        channels_last ? tensor_movedim(input, TENSOR_DIMS(1), TENSOR_DIMS(-1)) : tensor_same(input);
    for (int axis = tensor_dim(input) - 1; axis >= 2; axis--)
        result = tensor_resample_axis(result, axis - channels_last, &tables[axis - 2], kind);
    result = tensor_type_as(result, input);
    return channels_last ? tensor_movedim(result, TENSOR_DIMS(-1), TENSOR_DIMS(1)) : result;
}

/* The indices are along that axis. */
static tensor_ranked tensor_greatest_along(const tensor_t *t, int axis, const tensor_tap_table *table) {
    tensor_t *indices = tensor_table_along(table, table->indices, TENSOR_INT64, t, axis);
    tensor_t *windows = tensor_unflatten(tensor_index_select(t, axis, tensor_ravel(indices)), axis,
                                         TENSOR_DIMS(table->taps, table->count));
    tensor_ranked best = tensor_max_dim(windows, axis, false);
    tensor_t *found =
        tensor_gather(tensor_expand_as(indices, windows), axis, tensor_unsqueeze(best.indices, axis));
    best.indices = tensor_squeeze_dim(found, axis);
    return best;
}

tensor_ranked tensor_resample_greatest(const tensor_t *image, const tensor_tap_table tables[2]) {
    tensor_ranked across = tensor_greatest_along(image, 3, &tables[1]);
    if (!across.values) return across;
    tensor_ranked down = tensor_greatest_along(across.values, 2, &tables[0]);
    tensor_t *rows_before = tensor_mul(down.indices, tensor_scalar_int(tensor_size(image, 3)));
    down.indices =
        tensor_format_like(tensor_add(rows_before, tensor_gather(across.indices, 2, down.indices)), image);
    down.values = tensor_format_like(down.values, image);
    return down;
}
