/* ---- Random numbers --------------------------------------------------------------------------------------
 *
 * On the CPU, a seed gives the numbers that it gives in PyTorch: exactly for uniform and integer draws, and
 * to rounding for the rest. They are not fit for cryptography. Any thread may use any generator. */
#ifndef TENSOR_OPS_API_RANDOM_H
#define TENSOR_OPS_API_RANDOM_H

#include "core/api/types.h"

typedef struct tensor_generator tensor_generator;

/* Seeds the default generator, which all threads share. Until then it runs as a new generator does, so unlike
 * in PyTorch, a program that never seeds it draws the same numbers on every run. */
TENSOR_API void tensor_manual_seed(uint64_t seed);
TENSOR_API uint64_t tensor_initial_seed(void);
/* A uint8 tensor on the CPU, laid out as PyTorch's is: either library can continue from the other's state. */
TENSOR_API tensor_t *tensor_get_rng_state(void);
TENSOR_API bool tensor_set_rng_state(const tensor_t *state);

/* A stream of its own, for the _with calls. It serves every device, and starts as torch.Generator() does. */
TENSOR_API tensor_generator *tensor_generator_new(void);
/* Returns `generator`. */
TENSOR_API tensor_generator *tensor_generator_manual_seed(tensor_generator *generator, uint64_t seed);
/* Fails with UINT64_MAX. */
TENSOR_API uint64_t tensor_generator_initial_seed(const tensor_generator *generator);
TENSOR_API tensor_t *tensor_generator_get_state(const tensor_generator *generator);
TENSOR_API bool tensor_generator_set_state(tensor_generator *generator, const tensor_t *state);

typedef struct {
    tensor_generator *generator;
} tensor_random_options;

/* Uniform in [0, 1). */
TENSOR_API tensor_t *tensor_rand(tensor_dims shape, tensor_options options);
TENSOR_API tensor_t *tensor_rand_with(tensor_dims shape, tensor_options options,
                                      const tensor_random_options *random);
TENSOR_API tensor_t *tensor_rand_out(tensor_t *out, tensor_dims shape);
TENSOR_API tensor_t *tensor_rand_like(const tensor_t *t, tensor_options options);
/* Normal, with mean 0 and variance 1. */
TENSOR_API tensor_t *tensor_randn(tensor_dims shape, tensor_options options);
TENSOR_API tensor_t *tensor_randn_with(tensor_dims shape, tensor_options options,
                                       const tensor_random_options *random);
TENSOR_API tensor_t *tensor_randn_out(tensor_t *out, tensor_dims shape);
TENSOR_API tensor_t *tensor_randn_like(const tensor_t *t, tensor_options options);
/* Whole numbers in [low, high); int64 unless another dtype is given. */
TENSOR_API tensor_t *tensor_randint(int64_t low, int64_t high, tensor_dims shape, tensor_options options);
TENSOR_API tensor_t *tensor_randint_with(int64_t low, int64_t high, tensor_dims shape, tensor_options options,
                                         const tensor_random_options *random);
TENSOR_API tensor_t *tensor_randint_out(tensor_t *out, int64_t low, int64_t high, tensor_dims shape);
TENSOR_API tensor_t *tensor_randint_like(const tensor_t *t, int64_t low, int64_t high,
                                         tensor_options options);
/* 0 to n - 1 in random order; int64 unless another dtype is given, which must hold each of them exactly. */
TENSOR_API tensor_t *tensor_randperm(int64_t n, tensor_options options);
TENSOR_API tensor_t *tensor_randperm_with(int64_t n, tensor_options options,
                                          const tensor_random_options *random);
TENSOR_API tensor_t *tensor_randperm_out(tensor_t *out, int64_t n);

/* These fill `t` in the order of its memory. */

/* In [from, to). */
TENSOR_API tensor_t *tensor_uniform_(tensor_t *t, double from, double to);
TENSOR_API tensor_t *tensor_uniform_with_(tensor_t *t, double from, double to,
                                          const tensor_random_options *random);
TENSOR_API tensor_t *tensor_normal_(tensor_t *t, double mean, double std);
TENSOR_API tensor_t *tensor_normal_with_(tensor_t *t, double mean, double std,
                                         const tensor_random_options *random);
/* Whole numbers in [from, to). */
TENSOR_API tensor_t *tensor_random_(tensor_t *t, int64_t from, int64_t to);
TENSOR_API tensor_t *tensor_random_with_(tensor_t *t, int64_t from, int64_t to,
                                         const tensor_random_options *random);
/* random_() without bounds: from 0 to the end of the run of whole numbers that the dtype holds exactly. */
TENSOR_API tensor_t *tensor_random_unbounded_(tensor_t *t);
TENSOR_API tensor_t *tensor_random_unbounded_with_(tensor_t *t, const tensor_random_options *random);
TENSOR_API tensor_t *tensor_exponential_(tensor_t *t, double rate);
TENSOR_API tensor_t *tensor_exponential_with_(tensor_t *t, double rate, const tensor_random_options *random);
/* `mean` and `std` are those of the logarithm. */
TENSOR_API tensor_t *tensor_log_normal_(tensor_t *t, double mean, double std);
TENSOR_API tensor_t *tensor_log_normal_with_(tensor_t *t, double mean, double std,
                                             const tensor_random_options *random);
TENSOR_API tensor_t *tensor_cauchy_(tensor_t *t, double median, double sigma);
TENSOR_API tensor_t *tensor_cauchy_with_(tensor_t *t, double median, double sigma,
                                         const tensor_random_options *random);
/* The number of trials up to and including the first success. */
TENSOR_API tensor_t *tensor_geometric_(tensor_t *t, double p);
TENSOR_API tensor_t *tensor_geometric_with_(tensor_t *t, double p, const tensor_random_options *random);
/* 1 with probability `p`, and otherwise 0. `p` is a tensor_scalar or broadcasts to `t`. */
TENSOR_API tensor_t *tensor_bernoulli_(tensor_t *t, const tensor_t *p);
TENSOR_API tensor_t *tensor_bernoulli_with_(tensor_t *t, const tensor_t *p,
                                            const tensor_random_options *random);

/* These take their parameters from tensors, which as in PyTorch get a gradient of zero. */

TENSOR_API tensor_t *tensor_bernoulli(const tensor_t *p);
TENSOR_API tensor_t *tensor_bernoulli_with(const tensor_t *p, const tensor_random_options *random);
TENSOR_API tensor_t *tensor_bernoulli_out(tensor_t *out, const tensor_t *p);
/* The two broadcast. The dtype is that of `mean`, or of `std` if `mean` is a tensor_scalar. */
TENSOR_API tensor_t *tensor_normal(const tensor_t *mean, const tensor_t *std);
TENSOR_API tensor_t *tensor_normal_with(const tensor_t *mean, const tensor_t *std,
                                        const tensor_random_options *random);
TENSOR_API tensor_t *tensor_normal_out(tensor_t *out, const tensor_t *mean, const tensor_t *std);
/* `num_samples` int64 indices from each row of `weights`, which has one or two dimensions. Weights are finite
 * and not negative, and need not sum to 1. Without replacement, those of weight 0 come once the rest are
 * gone. */
TENSOR_API tensor_t *tensor_multinomial(const tensor_t *weights, int64_t num_samples, bool replacement);
TENSOR_API tensor_t *tensor_multinomial_with(const tensor_t *weights, int64_t num_samples, bool replacement,
                                             const tensor_random_options *random);
TENSOR_API tensor_t *tensor_multinomial_out(tensor_t *out, const tensor_t *weights, int64_t num_samples,
                                            bool replacement);

#endif
