/* ---- Samplers ------------------------------------------------------------------------------------------
 *
 * A sampler gives the indices of an epoch, and keeps no state. A loader calls it with the default generator
 * seeded to the loader's seed plus the epoch. The indices are those that PyTorch's sampler gives with a
 * generator seeded so. */
#ifndef TENSOR_DATA_API_SAMPLER_H
#define TENSOR_DATA_API_SAMPLER_H

#include "core/api/types.h"

typedef struct tensor_sampler tensor_sampler;

/* Returns a vector of as many integers as the sampler's length. Epochs count from 0. */
typedef tensor_t *tensor_sampler_fn(int64_t epoch, void *user);
TENSOR_API tensor_sampler *tensor_sampler_new(int64_t length, tensor_sampler_fn *indices, void *user,
                                              tensor_destroy_fn *destroy);

/* Here and below, `size` is the length of the dataset. */
TENSOR_API tensor_sampler *tensor_sampler_sequential(int64_t size);

typedef struct {
    int64_t num_samples; /* `size` by default */
    bool replacement;
} tensor_random_sampler_options;
TENSOR_API tensor_sampler *tensor_sampler_random(int64_t size, const tensor_random_sampler_options *options);

/* A vector of integers, which is copied, in a new order each epoch. */
TENSOR_API tensor_sampler *tensor_sampler_subset_random(const tensor_t *indices);
/* `count` indices, each drawn in proportion to its element of the vector `weights`, which is copied. */
TENSOR_API tensor_sampler *tensor_sampler_weighted(const tensor_t *weights, int64_t count, bool replacement);

typedef struct {
    uint64_t seed; /* the same in every process; it takes the place of the loader's */
    bool no_shuffle;
    bool drop_last; /* makes the shares equal by leaving samples out, not by repeating some */
} tensor_distributed_sampler_options;
/* The share of one process among `num_replicas`. The loader supplies the epoch, so there is no set_epoch. */
TENSOR_API tensor_sampler *tensor_sampler_distributed(int64_t size, int num_replicas, int rank,
                                                      const tensor_distributed_sampler_options *options);

TENSOR_API int64_t tensor_sampler_length(const tensor_sampler *sampler);
/* An int64 vector on the CPU. Called outside a loader, it draws from the default generator as that stands. */
TENSOR_API tensor_t *tensor_sampler_indices(const tensor_sampler *sampler, int64_t epoch);

#endif
