/* ---- Products --------------------------------------------------------------------------------------------
 *
 * The operands, and any `out`, share one dtype, which is not bool; only the outer products promote. float16
 * and bfloat16 accumulate in float32 and round once. Integers wrap. An inner size of 0 gives zeros. */
#ifndef TENSOR_OPS_API_PRODUCT_H
#define TENSOR_OPS_API_PRODUCT_H

#include "core/api/types.h"

/* Python's a @ b. A vector acts as a row on the left and as a column on the right, and that axis leaves the
 * result. Axes before the last two broadcast. */
TENSOR_API tensor_t *tensor_matmul(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_matmul_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* [k] by [k]. Without complex numbers, vdot is the same. */
TENSOR_API tensor_t *tensor_dot(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_dot_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_vdot(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_vdot_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* [m, k] by [k]. */
TENSOR_API tensor_t *tensor_mv(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_mv_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* [m, k] by [k, n]. */
TENSOR_API tensor_t *tensor_mm(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_mm_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* [batch, m, k] by [batch, k, n]. */
TENSOR_API tensor_t *tensor_bmm(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_bmm_out(tensor_t *out, const tensor_t *a, const tensor_t *b);

/* beta * t + alpha * (a @ b), where the product is that of mm, mv or bmm and `t` broadcasts to it. PyTorch's
 * defaults are 1 and 1. A factor of 0 leaves its term unread, NaNs included. With integer tensors the factors
 * lose their fractions. */
TENSOR_API tensor_t *tensor_addmm(const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                  double alpha);
TENSOR_API tensor_t *tensor_addmm_(tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                   double alpha);
TENSOR_API tensor_t *tensor_addmm_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b,
                                      double beta, double alpha);
TENSOR_API tensor_t *tensor_addmv(const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                  double alpha);
TENSOR_API tensor_t *tensor_addmv_(tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                   double alpha);
TENSOR_API tensor_t *tensor_addmv_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b,
                                      double beta, double alpha);
TENSOR_API tensor_t *tensor_baddbmm(const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                    double alpha);
TENSOR_API tensor_t *tensor_baddbmm_(tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                     double alpha);
TENSOR_API tensor_t *tensor_baddbmm_out(tensor_t *out, const tensor_t *t, const tensor_t *a,
                                        const tensor_t *b, double beta, double alpha);
/* As baddbmm, with the products summed over the batch into one [m, n]. */
TENSOR_API tensor_t *tensor_addbmm(const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                   double alpha);
TENSOR_API tensor_t *tensor_addbmm_(tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                    double alpha);
TENSOR_API tensor_t *tensor_addbmm_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b,
                                       double beta, double alpha);

/* input [..., in] @ weight [out, in] transposed, plus `bias`, which is [out] or TENSOR_NONE. */
TENSOR_API tensor_t *tensor_linear(const tensor_t *input, const tensor_t *weight, const tensor_t *bias);
TENSOR_API tensor_t *tensor_linear_out(tensor_t *out, const tensor_t *input, const tensor_t *weight,
                                       const tensor_t *bias);
/* input1 [..., in1] and input2 [..., in2] through weight [out, in1, in2]; `bias` is [out] or TENSOR_NONE. */
TENSOR_API tensor_t *tensor_bilinear(const tensor_t *input1, const tensor_t *input2, const tensor_t *weight,
                                     const tensor_t *bias);

/* Sums over the last axis of both. A 0-dim operand just multiplies. */
TENSOR_API tensor_t *tensor_inner(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_inner_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* Sums over the last `count` axes of `a` and the first `count` of `b`. PyTorch's default is 2. */
TENSOR_API tensor_t *tensor_tensordot(const tensor_t *a, const tensor_t *b, int count);
TENSOR_API tensor_t *tensor_tensordot_out(tensor_t *out, const tensor_t *a, const tensor_t *b, int count);
/* Sums over the listed axes, which pair up in order. A size of 1 broadcasts. */
TENSOR_API tensor_t *tensor_tensordot_dims(const tensor_t *a, const tensor_t *b, tensor_dims a_dims,
                                           tensor_dims b_dims);
TENSOR_API tensor_t *tensor_tensordot_dims_out(tensor_t *out, const tensor_t *a, const tensor_t *b,
                                               tensor_dims a_dims, tensor_dims b_dims);
/* tensor_einsum("bij,bjk->bik", TENSOR_LIST(a, b)). Labels are letters, and "..." stands for any axes.
 * With no arrow, the result has the labels that occur once, in ASCII order. A size of 1 broadcasts. Operands
 * are multiplied from left to right, so put first those that shrink most. One operand with no sum gives a
 * view. */
TENSOR_API tensor_t *tensor_einsum(const char *equation, tensor_list operands);

/* [m] and [n] give [m, n]. */
TENSOR_API tensor_t *tensor_outer(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_outer_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* beta * t + alpha * outer(a, b). A beta of 0 leaves `t` unread. Only floating tensors take fractions. */
TENSOR_API tensor_t *tensor_addr(const tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                 double alpha);
TENSOR_API tensor_t *tensor_addr_(tensor_t *t, const tensor_t *a, const tensor_t *b, double beta,
                                  double alpha);
TENSOR_API tensor_t *tensor_addr_out(tensor_t *out, const tensor_t *t, const tensor_t *a, const tensor_t *b,
                                     double beta, double alpha);
/* The Kronecker product: a copy of `b` for each element of `a`, scaled by it. */
TENSOR_API tensor_t *tensor_kron(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_kron_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
/* Along `dim`, or without it along the first axis of size 3. The other axes broadcast. */
TENSOR_API tensor_t *tensor_cross(const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_cross_out(tensor_t *out, const tensor_t *a, const tensor_t *b);
TENSOR_API tensor_t *tensor_cross_dim(const tensor_t *a, const tensor_t *b, int dim);
TENSOR_API tensor_t *tensor_cross_dim_out(tensor_t *out, const tensor_t *a, const tensor_t *b, int dim);

#endif
