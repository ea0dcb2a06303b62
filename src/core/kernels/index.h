/* Kernels that gather and scatter. */
#ifndef TENSOR_CORE_KERNELS_INDEX_H
#define TENSOR_CORE_KERNELS_INDEX_H

#include "core/plan.h"

/* Indices into one axis. Every kernel checks them all, even when its plan is empty. */
typedef struct {
    const tensor_array *array; /* int64 */
    int64_t size;              /* of the axis */
    int64_t stride;            /* what one step along the axis adds to an offset */
    int axis;                  /* for the message; -1 if the indices number all the elements */
    bool wraps;                /* a negative index counts from the end */
} tensor_axis_index;

/* Raises the error for an index out of range, and is false. `axis` is as above. */
TENSOR_HELPER bool tensor_refuse_index(int64_t index, int axis, int64_t size) {
    if (axis < 0)
        return TENSOR_REFUSE(TENSOR_ERROR_INDEX, "index %" PRId64 " is out of range for %" PRId64 " elements",
                             index, size);
    return TENSOR_REFUSE(TENSOR_ERROR_INDEX, "index %" PRId64 " is out of range for axis %d of size %" PRId64,
                         index, axis, size);
}

/* Adds index * stride to operand 0, which is int64; operand 1 is the index. This folds the indices of several
 * axes into the single one that the next two kernels take. */
typedef struct {
    tensor_plan plan;
    tensor_axis_index index;
} tensor_locate_task;

/* The operands of a gather or a scatter. Each position pairs one of the values with the element that lies
 * index * stride bytes past the base. The base and the values have one dtype and do not overlap. */
enum { TENSOR_OPERAND_VALUES, TENSOR_OPERAND_BASE, TENSOR_OPERAND_INDEX, TENSOR_INDEXING_OPERANDS };

/* Reads those elements into the values. The strides of the base may be negative. */
typedef struct {
    tensor_plan plan;
    tensor_axis_index index;
} tensor_gather_task;

typedef enum {
    TENSOR_COMBINE_SUM,
    TENSOR_COMBINE_PRODUCT,
    TENSOR_COMBINE_MAXIMUM, /* NaN wins, here and in the next */
    TENSOR_COMBINE_MINIMUM,
    TENSOR_COMBINE_REPLACE
} tensor_combine;

/* The dtypes that a scatter does arithmetic in. It replaces in any. */
#define TENSOR_COMBINE_DTYPES (TENSOR_INT32 | TENSOR_INT64 | TENSOR_FLOAT32 | TENSOR_FLOAT64)

/* Combines the values into those elements. Values that meet in one element do so in the plan's order. */
typedef struct {
    tensor_plan plan;
    tensor_axis_index index;
    tensor_combine combine;
    bool may_alias; /* the target may overlap itself, so that even different indices can meet */
} tensor_scatter_task;

/* Packs together what a mask selects, in row-major order. */
typedef struct {
    const tensor_array *mask;   /* bool and contiguous */
    const tensor_array *source; /* contiguous, of the mask's shape; NULL selects the positions themselves */
    /* [count] elements, or int64 [count, dimensions] with contiguous columns. NULL only counts. */
    const tensor_array *result;
    int64_t *count; /* on the host; receives the number selected */
} tensor_compact_task;

#define TENSOR_INDEX_KERNELS(X) X(locate) X(gather) X(scatter) X(compact)

#endif
