/* ---- Sorting, searching and counting ---------------------------------------------------------------------
 *
 * NaN sorts above every number. Equal elements always keep their order, in a descending sort too, so every
 * index below is the one that a stable sort gives, even where PyTorch leaves it open. */
#ifndef TENSOR_OPS_API_ORDER_H
#define TENSOR_OPS_API_ORDER_H

#include "core/api/types.h"

TENSOR_API tensor_ranked tensor_sort(const tensor_t *t, int dim, bool descending);
TENSOR_API tensor_ranked tensor_sort_out(tensor_ranked out, const tensor_t *t, int dim, bool descending);
TENSOR_API tensor_t *tensor_argsort(const tensor_t *t, int dim, bool descending);
/* The values, sorted along dimension 0. */
TENSOR_API tensor_t *tensor_msort(const tensor_t *t);
TENSOR_API tensor_t *tensor_msort_out(tensor_t *out, const tensor_t *t);
/* The result is always sorted. */
TENSOR_API tensor_ranked tensor_topk(const tensor_t *t, int64_t k, int dim, bool largest);
TENSOR_API tensor_ranked tensor_topk_out(tensor_ranked out, const tensor_t *t, int64_t k, int dim,
                                         bool largest);
/* The least element has k = 1. */
TENSOR_API tensor_ranked tensor_kthvalue(const tensor_t *t, int64_t k, int dim, bool keepdim);
TENSOR_API tensor_ranked tensor_kthvalue_out(tensor_ranked out, const tensor_t *t, int64_t k, int dim,
                                             bool keepdim);
/* The lower of the two middle elements. With a NaN among them the median is NaN; nanmedian skips it. */
TENSOR_API tensor_t *tensor_median(const tensor_t *t);
TENSOR_API tensor_ranked tensor_median_dim(const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_ranked tensor_median_dim_out(tensor_ranked out, const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_t *tensor_nanmedian(const tensor_t *t);
TENSOR_API tensor_ranked tensor_nanmedian_dim(const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_ranked tensor_nanmedian_dim_out(tensor_ranked out, const tensor_t *t, int dim,
                                                  bool keepdim);
/* The least of the commonest values, and where it last occurs. */
TENSOR_API tensor_ranked tensor_mode(const tensor_t *t, int dim, bool keepdim);
TENSOR_API tensor_ranked tensor_mode_out(tensor_ranked out, const tensor_t *t, int dim, bool keepdim);

/* `inverse_indices` gives the place in `values` of each element of the input, or with `dim` of each slice.
 * What was not asked for is TENSOR_NONE. The values are sorted, except by the _consecutive forms, which only
 * merge neighbours. No NaN equals another. There is no gradient. */
typedef struct {
    tensor_t *values, *inverse_indices, *counts;
} tensor_unique_result;
TENSOR_API tensor_unique_result tensor_unique(const tensor_t *t, bool return_inverse, bool return_counts);
TENSOR_API tensor_unique_result tensor_unique_dim(const tensor_t *t, bool return_inverse, bool return_counts,
                                                  int dim);
TENSOR_API tensor_unique_result tensor_unique_consecutive(const tensor_t *t, bool return_inverse,
                                                          bool return_counts);
TENSOR_API tensor_unique_result tensor_unique_consecutive_dim(const tensor_t *t, bool return_inverse,
                                                              bool return_counts, int dim);

/* Where each value would go in the last axis of `sorted`: before its equals, or with `right` after them.
 * `sorted` has one dimension, or else the shape of `values` in all but the last. */
typedef struct {
    bool out_int32;
    const tensor_t *sorter; /* int64 indices that put `sorted` in order */
} tensor_searchsorted_options;
TENSOR_API tensor_t *tensor_searchsorted(const tensor_t *sorted, const tensor_t *values, bool right);
TENSOR_API tensor_t *tensor_searchsorted_with(const tensor_t *sorted, const tensor_t *values, bool right,
                                              const tensor_searchsorted_options *options);
TENSOR_API tensor_t *tensor_searchsorted_out(tensor_t *out, const tensor_t *sorted, const tensor_t *values,
                                             bool right);
TENSOR_API tensor_t *tensor_searchsorted_with_out(tensor_t *out, const tensor_t *sorted,
                                                  const tensor_t *values, bool right,
                                                  const tensor_searchsorted_options *options);

typedef struct {
    bool out_int32;
} tensor_bucketize_options;
TENSOR_API tensor_t *tensor_bucketize(const tensor_t *t, const tensor_t *boundaries, bool right);
TENSOR_API tensor_t *tensor_bucketize_with(const tensor_t *t, const tensor_t *boundaries, bool right,
                                           const tensor_bucketize_options *options);
TENSOR_API tensor_t *tensor_bucketize_out(tensor_t *out, const tensor_t *t, const tensor_t *boundaries,
                                          bool right);
TENSOR_API tensor_t *tensor_bucketize_with_out(tensor_t *out, const tensor_t *t, const tensor_t *boundaries,
                                               bool right, const tensor_bucketize_options *options);

TENSOR_API tensor_t *tensor_isin(const tensor_t *elements, const tensor_t *test_elements, bool invert);
TENSOR_API tensor_t *tensor_isin_out(tensor_t *out, const tensor_t *elements, const tensor_t *test_elements,
                                     bool invert);

/* `weights` may be TENSOR_NONE, which counts in int64. float32 weights give float32, and others float64. */
TENSOR_API tensor_t *tensor_bincount(const tensor_t *t, const tensor_t *weights, int64_t minlength);
/* Equal bins from `min` to `max`, or over the range of the data if those two are equal. */
TENSOR_API tensor_t *tensor_histc(const tensor_t *t, int64_t bins, double min, double max);
TENSOR_API tensor_t *tensor_histc_out(tensor_t *out, const tensor_t *t, int64_t bins, double min, double max);

#endif
