/* Resampling, one axis at a time: each new element comes from a few old ones, which a table lists. It serves
 * whatever has windows that differ from place to place. */
#ifndef TENSOR_OPS_WINDOW_RESAMPLE_H
#define TENSOR_OPS_WINDOW_RESAMPLE_H

#include "ops/window/geometry.h"

/* Both arrays are [taps, count], and last as long as the scope. A window with fewer taps repeats its last. */
typedef struct {
    int64_t taps, count;
    int64_t *indices;
    double *weights;
} tensor_tap_table;

/* Uninitialised. Raises if there is no room. */
TENSOR_PRIVATE bool tensor_new_tap_table(tensor_tap_table *table, int64_t taps, int64_t count);
/* The `count` windows of adaptive pooling over `size` elements, with weights that average. */
TENSOR_PRIVATE bool tensor_adaptive_table(tensor_tap_table *table, int64_t size, int64_t count);

typedef enum {
    TENSOR_RESAMPLE_PICK, /* one tap, without weights */
    TENSOR_RESAMPLE_BLEND
} tensor_resampling;

/* Applies a table to each axis after [batch, channels], the last first. A blend of uint8 rounds after each.
 */
TENSOR_PRIVATE tensor_t *tensor_resample(const tensor_t *input, const tensor_tap_table *tables,
                                         tensor_resampling kind);
/* The greatest of each window of an image without history, and their indices as max pooling gives them. */
TENSOR_PRIVATE tensor_ranked tensor_resample_greatest(const tensor_t *image,
                                                      const tensor_tap_table tables[2]);

#endif
