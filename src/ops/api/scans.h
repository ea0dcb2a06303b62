/* ---- Along one axis: running totals, differences and softmax ------------------------------------------ */
#ifndef TENSOR_OPS_API_SCANS_H
#define TENSOR_OPS_API_SCANS_H

#include "ops/api/reductions.h"

/* Bool and integer inputs give int64. The forms that write to a tensor compute in its dtype. */
TENSOR_API tensor_t *tensor_cumsum(const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_cumsum_with(const tensor_t *t, int dim, const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_cumsum_(tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_cumsum_out(tensor_t *out, const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_cumsum_with_(tensor_t *t, int dim, const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_cumsum_with_out(tensor_t *out, const tensor_t *t, int dim,
                                            const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_cumprod(const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_cumprod_with(const tensor_t *t, int dim, const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_cumprod_(tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_cumprod_out(tensor_t *out, const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_cumprod_with_(tensor_t *t, int dim, const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_cumprod_with_out(tensor_t *out, const tensor_t *t, int dim,
                                             const tensor_reduce_options *options);
/* NaN beats every number, and the last of equal elements gives the index. */
TENSOR_API tensor_ranked tensor_cummax(const tensor_t *t, int dim);
TENSOR_API tensor_ranked tensor_cummax_out(tensor_ranked out, const tensor_t *t, int dim);
TENSOR_API tensor_ranked tensor_cummin(const tensor_t *t, int dim);
TENSOR_API tensor_ranked tensor_cummin_out(tensor_ranked out, const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_logcumsumexp(const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_logcumsumexp_out(tensor_t *out, const tensor_t *t, int dim);

/* Differences of neighbours, taken `n` times. `prepend` and `append` may be TENSOR_NONE. */
TENSOR_API tensor_t *tensor_diff(const tensor_t *t, int64_t n, int dim, const tensor_t *prepend,
                                 const tensor_t *append);
TENSOR_API tensor_t *tensor_diff_out(tensor_t *out, const tensor_t *t, int64_t n, int dim,
                                     const tensor_t *prepend, const tensor_t *append);

/* Where every element along `dim` is -infinity, the result is NaN. */
TENSOR_API tensor_t *tensor_softmax(const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_softmax_with(const tensor_t *t, int dim, const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_softmax_out(tensor_t *out, const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_softmax_with_out(tensor_t *out, const tensor_t *t, int dim,
                                             const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_log_softmax(const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_log_softmax_with(const tensor_t *t, int dim,
                                             const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_log_softmax_out(tensor_t *out, const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_log_softmax_with_out(tensor_t *out, const tensor_t *t, int dim,
                                                 const tensor_reduce_options *options);
TENSOR_API tensor_t *tensor_softmin(const tensor_t *t, int dim);
TENSOR_API tensor_t *tensor_softmin_with(const tensor_t *t, int dim, const tensor_reduce_options *options);

#endif
