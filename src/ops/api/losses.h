/* ---- Losses --------------------------------------------------------------------------------------------
 *
 * Without options, each gives the mean. In the options, a weight may be NULL or TENSOR_NONE. A 16-bit loss is
 * computed in float32 and rounded once. No loss is a module: its options stand for PyTorch's object. */
#ifndef TENSOR_OPS_API_LOSSES_H
#define TENSOR_OPS_API_LOSSES_H

#include "core/api/types.h"

typedef enum {
    TENSOR_REDUCTION_MEAN,
    TENSOR_REDUCTION_SUM,
    TENSOR_REDUCTION_NONE,
    TENSOR_REDUCTION_BATCHMEAN /* the sum divided by the input's first size; only for tensor_kl_div_with */
} tensor_loss_reduction;

/* For numbers. The two broadcast, so a target of [n] beside an input of [n, 1] compares every pair. */

typedef struct {
    tensor_loss_reduction reduction;
    const tensor_t *weight; /* with the shape of the input; the mean divides by its sum */
} tensor_mse_loss_options;

/* The square of the difference. */
TENSOR_API tensor_t *tensor_mse_loss(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *tensor_mse_loss_with(const tensor_t *input, const tensor_t *target,
                                          const tensor_mse_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    const tensor_t *weight; /* with the shape of the input; the mean divides by its sum */
} tensor_l1_loss_options;

/* Its magnitude. */
TENSOR_API tensor_t *tensor_l1_loss(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *tensor_l1_loss_with(const tensor_t *input, const tensor_t *target,
                                         const tensor_l1_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    tensor_optional beta; /* 1 */
} tensor_smooth_l1_loss_options;

/* A parabola while the magnitude is under beta, and a line of slope 1 beyond. */
TENSOR_API tensor_t *tensor_smooth_l1_loss(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *tensor_smooth_l1_loss_with(const tensor_t *input, const tensor_t *target,
                                                const tensor_smooth_l1_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    tensor_optional delta;  /* 1 */
    const tensor_t *weight; /* with the shape of the input; the mean divides by the count */
} tensor_huber_loss_options;

/* Half the square while the magnitude is under delta, and a line of slope delta beyond. */
TENSOR_API tensor_t *tensor_huber_loss(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *tensor_huber_loss_with(const tensor_t *input, const tensor_t *target,
                                            const tensor_huber_loss_options *options);

/* For one class out of several. */

typedef struct {
    tensor_loss_reduction reduction;
    const tensor_t *weight;       /* one for each class */
    tensor_optional ignore_index; /* -100 */
} tensor_nll_loss_options;

/* The input is [classes] or [batch, classes, ...]. The target holds int64 or uint8 classes, and has the same
 * shape without that axis. */
TENSOR_API tensor_t *tensor_nll_loss(const tensor_t *log_probabilities, const tensor_t *target);
TENSOR_API tensor_t *tensor_nll_loss_with(const tensor_t *log_probabilities, const tensor_t *target,
                                          const tensor_nll_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    const tensor_t *weight;       /* one for each class */
    tensor_optional ignore_index; /* -100 */
    double label_smoothing;       /* from 0 to 1 */
} tensor_cross_entropy_options;

/* The target is as for tensor_nll_loss, or else holds probabilities and has the shape of the logits. */
TENSOR_API tensor_t *tensor_cross_entropy(const tensor_t *logits, const tensor_t *target);
TENSOR_API tensor_t *tensor_cross_entropy_with(const tensor_t *logits, const tensor_t *target,
                                               const tensor_cross_entropy_options *options);

/* For yes or no. The target holds probabilities, and has the shape of the input. */

typedef struct {
    tensor_loss_reduction reduction;
    const tensor_t *weight; /* broadcasts to the input */
} tensor_binary_cross_entropy_options;

/* Input and target are from 0 to 1; to check that, it waits for the device. No logarithm goes below -100. */
TENSOR_API tensor_t *tensor_binary_cross_entropy(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *tensor_binary_cross_entropy_with(const tensor_t *input, const tensor_t *target,
                                                      const tensor_binary_cross_entropy_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    const tensor_t *weight;     /* broadcasts to the logits */
    const tensor_t *pos_weight; /* likewise, and weighs only the term for yes */
} tensor_binary_cross_entropy_with_logits_options;

/* The same of sigmoid(logits), and more accurate. */
TENSOR_API tensor_t *tensor_binary_cross_entropy_with_logits(const tensor_t *logits, const tensor_t *target);
TENSOR_API tensor_t *
tensor_binary_cross_entropy_with_logits_with(const tensor_t *logits, const tensor_t *target,
                                             const tensor_binary_cross_entropy_with_logits_options *options);

/* For distributions. */

typedef struct {
    tensor_loss_reduction reduction;
    bool log_target; /* the target holds logarithms too */
} tensor_kl_div_options;

/* The true divergence needs TENSOR_REDUCTION_BATCHMEAN: as in PyTorch, the mean is over all elements. */
TENSOR_API tensor_t *tensor_kl_div(const tensor_t *log_probabilities, const tensor_t *target);
TENSOR_API tensor_t *tensor_kl_div_with(const tensor_t *log_probabilities, const tensor_t *target,
                                        const tensor_kl_div_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    bool no_log_input;   /* the input is the rate itself */
    bool full;           /* add Stirling's term for the target's factorial */
    tensor_optional eps; /* 1e-8, added to a rate before its logarithm is taken */
} tensor_poisson_nll_loss_options;

/* The input is the logarithm of the rate. */
TENSOR_API tensor_t *tensor_poisson_nll_loss(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *tensor_poisson_nll_loss_with(const tensor_t *input, const tensor_t *target,
                                                  const tensor_poisson_nll_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    bool full;           /* add the constant term */
    tensor_optional eps; /* 1e-6, the least variance */
} tensor_gaussian_nll_loss_options;

/* `var` is a tensor_scalar or has the input's shape, perhaps with one size of 1 or without the last. To check
 * that none is negative, it waits for the device. */
TENSOR_API tensor_t *tensor_gaussian_nll_loss(const tensor_t *input, const tensor_t *target,
                                              const tensor_t *var);
TENSOR_API tensor_t *tensor_gaussian_nll_loss_with(const tensor_t *input, const tensor_t *target,
                                                   const tensor_t *var,
                                                   const tensor_gaussian_nll_loss_options *options);

/* With a margin. Unless it says otherwise, the target holds 1 or -1. */

typedef struct {
    tensor_loss_reduction reduction;
} tensor_soft_margin_loss_options;

/* log(1 + exp(-target * input)). */
TENSOR_API tensor_t *tensor_soft_margin_loss(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *tensor_soft_margin_loss_with(const tensor_t *input, const tensor_t *target,
                                                  const tensor_soft_margin_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    const tensor_t *weight; /* one for each class */
} tensor_multilabel_soft_margin_loss_options;

/* Binary cross-entropy with logits, averaged over the last axis. The target holds 1 or 0. */
TENSOR_API tensor_t *tensor_multilabel_soft_margin_loss(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *
tensor_multilabel_soft_margin_loss_with(const tensor_t *input, const tensor_t *target,
                                        const tensor_multilabel_soft_margin_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    int p;                  /* 1, or else 2 */
    tensor_optional margin; /* 1 */
    const tensor_t *weight; /* one for each class */
} tensor_multi_margin_loss_options;

/* The input is [classes] or [batch, classes], and the target holds int64 classes. */
TENSOR_API tensor_t *tensor_multi_margin_loss(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *tensor_multi_margin_loss_with(const tensor_t *input, const tensor_t *target,
                                                   const tensor_multi_margin_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    tensor_optional margin; /* 1 */
} tensor_hinge_embedding_loss_options;

/* The input where the target is 1, and max(0, margin - input) where it is -1. */
TENSOR_API tensor_t *tensor_hinge_embedding_loss(const tensor_t *input, const tensor_t *target);
TENSOR_API tensor_t *tensor_hinge_embedding_loss_with(const tensor_t *input, const tensor_t *target,
                                                      const tensor_hinge_embedding_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    double margin;
} tensor_margin_ranking_loss_options;

/* max(0, margin - target * (input1 - input2)). */
TENSOR_API tensor_t *tensor_margin_ranking_loss(const tensor_t *input1, const tensor_t *input2,
                                                const tensor_t *target);
TENSOR_API tensor_t *tensor_margin_ranking_loss_with(const tensor_t *input1, const tensor_t *input2,
                                                     const tensor_t *target,
                                                     const tensor_margin_ranking_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    double margin;
} tensor_cosine_embedding_loss_options;

/* The inputs are [width] or [batch, width], and the target has that shape without the last axis. */
TENSOR_API tensor_t *tensor_cosine_embedding_loss(const tensor_t *input1, const tensor_t *input2,
                                                  const tensor_t *target);
TENSOR_API tensor_t *tensor_cosine_embedding_loss_with(const tensor_t *input1, const tensor_t *input2,
                                                       const tensor_t *target,
                                                       const tensor_cosine_embedding_loss_options *options);

typedef struct {
    tensor_loss_reduction reduction;
    tensor_optional margin; /* 1 */
    tensor_optional p;      /* 2 */
    tensor_optional eps;    /* 1e-6 */
    bool swap;              /* the negative's distance is to the nearer of the other two */
} tensor_triplet_margin_loss_options;

/* By tensor_pairwise_distance. */
TENSOR_API tensor_t *tensor_triplet_margin_loss(const tensor_t *anchor, const tensor_t *positive,
                                                const tensor_t *negative);
TENSOR_API tensor_t *tensor_triplet_margin_loss_with(const tensor_t *anchor, const tensor_t *positive,
                                                     const tensor_t *negative,
                                                     const tensor_triplet_margin_loss_options *options);

/* Distances, which are not reduced. The two inputs broadcast. */

/* PyTorch's defaults are 1 and 1e-8, the least that either norm counts as. */
TENSOR_API tensor_t *tensor_cosine_similarity(const tensor_t *x1, const tensor_t *x2, int dim, double eps);
/* The p-norm of x1 - x2 + eps along the last axis. PyTorch's defaults are 2 and 1e-6. */
TENSOR_API tensor_t *tensor_pairwise_distance(const tensor_t *x1, const tensor_t *x2, double p, double eps,
                                              bool keepdim);

#endif
