/* What the kernels over windows share. They work on copies of a box in the compute type, which they call
 * staged, and their vectors run across channels. */
#ifndef TENSOR_CPU_WINDOW_STAGE_H
#define TENSOR_CPU_WINDOW_STAGE_H

#include "core/kernels/vision.h"

/* Each worker's memory, cut into a few buffers that start on cache lines. */
#define TENSOR_WORKER_BUFFERS 6
typedef struct {
    char *memory;
    int64_t starts[TENSOR_WORKER_BUFFERS + 1], stride;
    int workers;
    tensor_dtype dtype; /* the compute type, with its size and the lanes of its vectors */
    int64_t bytes, lanes;
} tensor_workshop;

/* One that computes for tensors of `dtype`, and has no workers yet. */
TENSOR_PRIVATE tensor_workshop tensor_workshop_for(tensor_dtype dtype);
/* Enough that a slow thread can be helped out. */
TENSOR_PRIVATE int64_t tensor_plenty_of_jobs(void);
/* For as many workers as `jobs` of `cost` vector instructions in all are worth. The sizes are doubles so that
 * they cannot overflow. Raises if there is no room. */
TENSOR_PRIVATE bool tensor_equip_workers(tensor_workshop *shop, const double *bytes, int64_t jobs,
                                         double cost);

TENSOR_INLINE char *tensor_worker_buffer(const tensor_workshop *shop, int worker, int buffer) {
    return shop->memory + worker * shop->stride + shop->starts[buffer];
}

TENSOR_INLINE size_t tensor_worker_buffer_bytes(const tensor_workshop *shop, int buffer) {
    return (size_t)(shop->starts[buffer + 1] - shop->starts[buffer]);
}

TENSOR_PRIVATE void tensor_clear_worker_buffer(const tensor_workshop *shop, int worker, int buffer);

enum {
    TENSOR_GRID_GROUP,
    TENSOR_GRID_CHANNEL, /* within a group */
    TENSOR_GRID_SAMPLE,
    TENSOR_GRID_ROW,
    TENSOR_GRID_COLUMN,
    TENSOR_GRID_AXES
};

/* An image whose channels are in groups. A weight is one too, whose columns are its taps. */
typedef struct {
    char *data;
    tensor_dtype dtype;
    int64_t strides[TENSOR_GRID_AXES];
    /* Each bfloat16 is then staged in one lane with its twin, which lies this many elements on. */
    bool is_paired;
    int64_t twin;
} tensor_grid;

typedef struct {
    tensor_span groups, channels;
    tensor_box box;
} tensor_region;

TENSOR_PRIVATE tensor_grid tensor_image_grid(const tensor_array *image, int64_t groups);
TENSOR_PRIVATE tensor_grid tensor_weight_grid(const tensor_array *weight);
/* One position, whose groups each have `channels`. */
TENSOR_PRIVATE tensor_grid tensor_bias_grid(const tensor_array *bias, int64_t channels);
/* A buffer that has `width` elements for each position of a box, of which each channel takes `spread` for its
 * groups. */
TENSOR_PRIVATE tensor_grid tensor_positions_grid(char *data, tensor_dtype dtype, const tensor_box *box,
                                                 int64_t width, int64_t spread);

/* Copy a region of an image to the start of `staged`, and back. Fast if each has some contiguous axis. */
TENSOR_PRIVATE void tensor_stage(tensor_grid staged, const tensor_grid *image, const tensor_region *region);
TENSOR_PRIVATE void tensor_unstage(tensor_grid staged, const tensor_grid *image, const tensor_region *region);
/* Stages what the windows of a region cover, padding included, in a buffer of `bytes`. `filled` remembers
 * which box of that is not padding, since the next is likely to be the same. It starts zeroed. */
TENSOR_PRIVATE void tensor_stage_padded(tensor_grid staged, size_t bytes, tensor_box *filled,
                                        const tensor_grid *image, tensor_region region,
                                        const tensor_windows *windows);

/* The part of a grid that starts where a region does. */
TENSOR_PRIVATE tensor_grid tensor_grid_from(const tensor_grid *grid, const tensor_region *region);

#endif
