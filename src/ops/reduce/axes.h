/* What the ops that work along axes share: checking the axes, shaping results and running the reduce kernel.
 */
#ifndef TENSOR_OPS_REDUCE_AXES_H
#define TENSOR_OPS_REDUCE_AXES_H

#include "core/backend.h"
#include "ops/api/reductions.h"
#include "ops/record.h"

/* A checked request to reduce one tensor. It is also the state that derivatives get. */
typedef struct {
    tensor_axes axes;
    bool keepdim;
    int64_t count;    /* elements that go into each result */
    double parameter; /* the op's own: a divisor, the p of a norm */
} tensor_reduced_axes;

/* The first checks `t` too, and takes an empty list for all axes. The second also wraps *dim. */
TENSOR_PRIVATE bool tensor_reduction_over(tensor_reduced_axes *reduction, const tensor_t *t,
                                          tensor_dims *dims, bool keepdim);
TENSOR_PRIVATE bool tensor_reduction_along(tensor_reduced_axes *reduction, const tensor_t *t, int *dim,
                                           bool keepdim);
/* Raises if the reduction has nothing to choose from. */
TENSOR_PRIVATE bool tensor_check_reduction_has_elements(const tensor_reduced_axes *reduction,
                                                        const tensor_t *t);
/* The axes as a list, for a public op. */
TENSOR_PRIVATE tensor_dims tensor_reduction_dims(const tensor_reduced_axes *reduction);

/* The dtype that `options` ask for, or else `otherwise`. TENSOR_DEFAULT, with an error, if it is no dtype. */
TENSOR_PRIVATE tensor_dtype tensor_requested_dtype(const tensor_reduce_options *options,
                                                   tensor_dtype otherwise);
/* That of a sum or product of `t`, which is checked too. */
TENSOR_PRIVATE tensor_dtype tensor_total_dtype(const tensor_t *t, const tensor_reduce_options *options);
/* `t`, cast to `dtype` unless the kernel's own conversion comes to the same. */
TENSOR_PRIVATE const tensor_t *tensor_cast_if_lossy(const tensor_t *t, tensor_dtype dtype);

/* An uninitialised result. *kept is the same memory with the reduced axes left in, as kernels want it. */
TENSOR_PRIVATE tensor_t *tensor_new_reduced(const tensor_t *t, const tensor_reduced_axes *reduction,
                                            tensor_dtype dtype, tensor_array *kept);

typedef struct {
    tensor_fold_kind fold;
    tensor_dtype compute, result;
    double divisor;
    bool root;
    const tensor_t
        *centers; /* for TENSOR_FOLD_SQUARES, or NULL: one for each result, with the axes left in */
} tensor_fold_recipe;

/* The plain fold, in the compute type of `result`. */
TENSOR_PRIVATE tensor_fold_recipe tensor_plain_fold(tensor_fold_kind fold, tensor_dtype result);
/* Reduces a valid tensor, and records nothing. */
TENSOR_PRIVATE tensor_t *tensor_fold_axes(const tensor_t *t, const tensor_reduced_axes *reduction,
                                          const tensor_fold_recipe *recipe);

/* In the derivative of an op whose state is a tensor_reduced_axes: `t`, which has the shape of the result, as
 * something that broadcasts against the input. */
TENSOR_PRIVATE tensor_t *tensor_restore_axes(const tensor_step *step, const tensor_t *t);
/* `t` with 0 where `mask` is true. */
TENSOR_PRIVATE tensor_t *tensor_zero_where(const tensor_t *mask, const tensor_t *t);

/* Records a result whose elements all equal some of `t`, which share its gradient. */
TENSOR_PRIVATE tensor_t *tensor_record_shared(tensor_t *result, const tensor_t *t,
                                              const tensor_reduced_axes *reduction);
/* Records values that were taken from `t` at the indices, along the one axis of `reduction`. */
TENSOR_PRIVATE tensor_ranked tensor_record_ranked(tensor_ranked result, const tensor_t *t,
                                                  const tensor_reduced_axes *reduction);

/* The _out form of a reduction that computes in the dtype of `out`. */
typedef tensor_t *tensor_reduce_fn(const tensor_t *t, tensor_dims dims, bool keepdim,
                                   const tensor_reduce_options *options);
TENSOR_PRIVATE tensor_t *tensor_reduce_to_out(tensor_t *out, tensor_reduce_fn *reduce, const tensor_t *t,
                                              const tensor_dims *dims, bool keepdim);
/* tensor_deliver for an op that does not cast its result. */
TENSOR_PRIVATE tensor_t *tensor_deliver_exactly(tensor_t *out, const tensor_t *result);
/* The same for two results. Both outputs are checked before either is written. */
TENSOR_PRIVATE tensor_ranked tensor_deliver_ranked(tensor_ranked out, tensor_ranked result);

TENSOR_INLINE tensor_ranked tensor_pair(tensor_t *values, tensor_t *indices) {
    tensor_ranked pair = {values, indices};
    return pair;
}

#endif
