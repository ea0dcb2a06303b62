/* What the kernels over windows share. They work on copies of a box in the compute type, which they call
 * staged, and their vectors run across channels. */
#ifndef TENSOR_CPU_WINDOW_STAGE_H
#define TENSOR_CPU_WINDOW_STAGE_H

#include "core/kernels/vision.h"
#include "cpu/product/loops.h"

/* Each worker's memory, cut into a few buffers that start on cache lines. */
#define TENSOR_WORKER_BUFFERS 5
typedef struct {
    char *memory;
    int64_t starts[TENSOR_WORKER_BUFFERS + 1];
    int workers;
} tensor_worker_memory;

/* For as many workers as `jobs` of `cost` vector instructions in all are worth. The sizes are doubles so that
 * they cannot overflow. Raises if there is no room. */
TENSOR_PRIVATE bool tensor_equip_workers(tensor_worker_memory *memory, const double *bytes, int64_t jobs,
                                         double cost);

TENSOR_INLINE char *tensor_worker_buffer(const tensor_worker_memory *memory, int worker, int buffer) {
    return memory->memory + worker * memory->starts[TENSOR_WORKER_BUFFERS] + memory->starts[buffer];
}

typedef enum { TENSOR_FROM_IMAGE, TENSOR_TO_IMAGE } tensor_stage_direction;

/* Copies between a part of an image and a matrix of [positions, channels]. */
TENSOR_PRIVATE void tensor_stage_positions(tensor_matrix staged, const tensor_array *part,
                                           tensor_stage_direction direction);
/* Copies a part of an image to planes that start at `staged`. The strides are of a sample, a channel and a
 * row. */
TENSOR_PRIVATE void tensor_stage_planes(tensor_matrix staged, const int64_t strides[3],
                                        const tensor_array *part);
/* Copies some elements of a bias to a row of `width`, and fills the rest with zeros. `bias` may be NULL. */
TENSOR_PRIVATE void tensor_stage_bias(tensor_matrix row, int64_t width, const tensor_array *bias,
                                      tensor_span channels);

/* The kernel for convolutions with one input and one output in each group. */
TENSOR_PRIVATE bool tensor_cpu_convolve_depthwise(const tensor_convolve_task *task);

#endif
