/* ---- Reductions ------------------------------------------------------------------------------------------
 *
 * The plain name reduces the whole tensor to 0 dimensions. Where a call takes `dims`, TENSOR_NO_DIMS means
 * all of them. float16 and bfloat16 accumulate in float32, and long sums stay accurate along every axis. */
#ifndef TENSOR_OPS_API_REDUCTIONS_H
#define TENSOR_OPS_API_REDUCTIONS_H

#include "core/api/types.h"

typedef struct {
    tensor_dtype dtype; /* of the result; the input is cast to it first */
} tensor_reduce_options;

/* Bool and integer inputs give int64. These _out forms compute in the dtype of `out`. */
TENSOR_API tensor_t *tensor_sum(const tensor_t *t);
TENSOR_API tensor_t *tensor_sum_dim(const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_sum_dim_with(const tensor_t *t, tensor_dims dims, bool keepdim,
                                         const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_sum_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_nansum(const tensor_t *t);
TENSOR_API tensor_t *tensor_nansum_dim(const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_nansum_dim_with(const tensor_t *t, tensor_dims dims, bool keepdim,
                                            const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_nansum_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_prod(const tensor_t *t);
TENSOR_API tensor_t *tensor_prod_dim(const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_prod_dim_with(const tensor_t *t, tensor_dims dims, bool keepdim,
                                          const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_prod_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim);
/* The result must be floating. The mean of nothing is NaN. */
TENSOR_API tensor_t *tensor_mean(const tensor_t *t);
TENSOR_API tensor_t *tensor_mean_dim(const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_mean_dim_with(const tensor_t *t, tensor_dims dims, bool keepdim,
                                          const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_mean_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_nanmean(const tensor_t *t);
TENSOR_API tensor_t *tensor_nanmean_dim(const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_nanmean_dim_with(const tensor_t *t, tensor_dims dims, bool keepdim,
                                             const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_nanmean_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim);
/* Undoes a broadcast: sums to `shape`, which expands to the shape of `t`. */
TENSOR_API tensor_t *tensor_sum_to_size(const tensor_t *t, tensor_dims shape);
TENSOR_API tensor_t *tensor_trace(const tensor_t *t);

/* The result is bool, except that uint8 gives uint8. */
TENSOR_API tensor_t *tensor_all(const tensor_t *t);
TENSOR_API tensor_t *tensor_all_dim(const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_all_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_any(const tensor_t *t);
TENSOR_API tensor_t *tensor_any_dim(const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_any_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_count_nonzero(const tensor_t *t);
TENSOR_API tensor_t *tensor_count_nonzero_dim(const tensor_t *t, tensor_dims dims);

/* Extremes. NaN beats every number, the first of equal elements gives the index, and an empty axis is an
 * error. Equal elements share the gradient, except in the _dim forms, where it goes to the index. */
TENSOR_API tensor_t *tensor_max(const tensor_t *t);
TENSOR_API tensor_t *tensor_max_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_ranked tensor_max_dim(const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_ranked tensor_max_dim_out(tensor_ranked out, const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_t *tensor_min(const tensor_t *t);
TENSOR_API tensor_t *tensor_min_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_ranked tensor_min_dim(const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_ranked tensor_min_dim_out(tensor_ranked out, const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_t *tensor_amax(const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_amax_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_amin(const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_amin_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim);
/* Without `dim`, the index counts elements in row-major order. */
TENSOR_API tensor_t *tensor_argmax(const tensor_t *t);
TENSOR_API tensor_t *tensor_argmax_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_argmax_dim(const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_t *tensor_argmax_dim_out(tensor_t *out, const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_t *tensor_argmin(const tensor_t *t);
TENSOR_API tensor_t *tensor_argmin_out(tensor_t *out, const tensor_t *t);
TENSOR_API tensor_t *tensor_argmin_dim(const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_t *tensor_argmin_dim_out(tensor_t *out, const tensor_t *t, int dim, bool keepdim);

/* Here and in every result with several tensors, a failure makes all of them NULL. */
typedef struct {
    tensor_t *min, *max;
} tensor_aminmax_result;
TENSOR_API tensor_aminmax_result tensor_aminmax(const tensor_t *t);
TENSOR_API tensor_aminmax_result tensor_aminmax_out(tensor_aminmax_result out, const tensor_t *t);
TENSOR_API tensor_aminmax_result tensor_aminmax_dim(const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_aminmax_result tensor_aminmax_dim_out(tensor_aminmax_result out, const tensor_t *t, int dim,
                                                        bool keepdim);

/* The divisor is the count less `correction`, which is 1 in the forms that do not take it. */
TENSOR_API tensor_t *tensor_var(const tensor_t *t);
TENSOR_API tensor_t *tensor_var_dim(const tensor_t *t, tensor_dims dims, double correction, bool keepdim);
TENSOR_API tensor_t *tensor_var_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, double correction,
                                        bool keepdim);
TENSOR_API tensor_t *tensor_std(const tensor_t *t);
TENSOR_API tensor_t *tensor_std_dim(const tensor_t *t, tensor_dims dims, double correction, bool keepdim);
TENSOR_API tensor_t *tensor_std_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, double correction,
                                        bool keepdim);

typedef struct {
    tensor_t *var, *mean;
} tensor_var_mean_result;
TENSOR_API tensor_var_mean_result tensor_var_mean(const tensor_t *t);
TENSOR_API tensor_var_mean_result tensor_var_mean_dim(const tensor_t *t, tensor_dims dims, double correction,
                                                      bool keepdim);

typedef struct {
    tensor_t *std, *mean;
} tensor_std_mean_result;
TENSOR_API tensor_std_mean_result tensor_std_mean(const tensor_t *t);
TENSOR_API tensor_std_mean_result tensor_std_mean_dim(const tensor_t *t, tensor_dims dims, double correction,
                                                      bool keepdim);

/* Vector norms, for any `p`: 0 counts what is not zero, and INFINITY and -INFINITY give the largest and the
 * least magnitude. The Frobenius norm is p = 2. */
TENSOR_API tensor_t *tensor_norm(const tensor_t *t, double p);
TENSOR_API tensor_t *tensor_norm_dim(const tensor_t *t, double p, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_norm_dim_with(const tensor_t *t, double p, tensor_dims dims, bool keepdim,
                                          const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_norm_dim_out(tensor_t *out, const tensor_t *t, double p, tensor_dims dims,
                                         bool keepdim);
TENSOR_API tensor_t *tensor_linalg_vector_norm(const tensor_t *t, double ord, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_linalg_vector_norm_with(const tensor_t *t, double ord, tensor_dims dims,
                                                    bool keepdim, const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_linalg_vector_norm_out(tensor_t *out, const tensor_t *t, double ord,
                                                   tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_dist(const tensor_t *a, const tensor_t *b, double p);
/* t / max(norm, eps). PyTorch's defaults are p = 2, dim 1 and eps = 1e-12. */
TENSOR_API tensor_t *tensor_normalize(const tensor_t *t, double p, tensor_dims dims, double eps);
TENSOR_API tensor_t *tensor_normalize_out(tensor_t *out, const tensor_t *t, double p, tensor_dims dims,
                                          double eps);

TENSOR_API tensor_t *tensor_logsumexp(const tensor_t *t, tensor_dims dims, bool keepdim);
TENSOR_API tensor_t *tensor_logsumexp_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim);

#endif
