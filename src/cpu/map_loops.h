/* The inner loops of the elementwise ops: one for each formula, and as plain as a loop can be. Tails,
 * strides, broadcasts and other dtypes are the driver's business, in cpu/map.c. */
#ifndef TENSOR_CPU_MAP_LOOPS_H
#define TENSOR_CPU_MAP_LOOPS_H

#include "core/kernels/map.h"

/* The lanes of the widest vector. */
#define TENSOR_MAP_GROUP 16

/* data[0] is the result. A step is an element's size, or 0 for an input that repeats: its data is then a
 * whole group of that value. `count` is positive, and a loop may read and write to the end of its last group.
 */
typedef void tensor_map_loop_fn(char *const *data, const int64_t *steps, int64_t count, tensor_map op);

typedef struct {
    tensor_map_loop_fn *run;
    tensor_map op;
    tensor_dtype result, first, others; /* in which it takes its result, its first input and the rest */
    bool is_costly;                     /* so that fewer elements are worth a thread */
} tensor_map_loop;

/* Finds the loop for inputs that promote to `dtype`. */
TENSOR_PRIVATE void tensor_find_map_loop(tensor_map_loop *loop, tensor_map op, tensor_dtype dtype);
/* Replaces it, if there is one that takes operands that all have this 16-bit float dtype as they are. */
TENSOR_PRIVATE void tensor_prefer_half_loop(tensor_map_loop *loop, tensor_dtype dtype);
/* Replaces a division's with that for AVX2, where that is the faster. */
TENSOR_PRIVATE void tensor_prefer_narrow_division(tensor_map_loop *loop);

/* For contiguous rows of a group or more, where the second input has one number for each row. */
typedef void tensor_column_loop_fn(char *const *data, const int64_t *row_strides, int64_t rows,
                                   int64_t columns, tensor_map op);
/* The one that does the work of `loop`, or NULL. */
TENSOR_PRIVATE tensor_column_loop_fn *tensor_column_loop_for(const tensor_map_loop *loop);

#endif
