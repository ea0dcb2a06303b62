/* ---- The loader ----------------------------------------------------------------------------------------
 *
 *     for (tensor_dict *batch; tensor_loader_next(loader, &batch) == 1; tensor_release(batch))
 *         train_on(batch);
 *
 * The batches do not depend on the number of workers. While a sample is read and transformed, the default
 * generator is a private one that depends only on the loader's seed, the epoch and the sample's index; while
 * a batch is collated, on the batch's number. Grad mode and autocast are as they were when the epoch began.
 *
 * One thread at a time may use a loader. Releasing it waits only for the samples that are being read. */
#ifndef TENSOR_DATA_API_LOADER_H
#define TENSOR_DATA_API_LOADER_H

#include "data/api/dataset.h"
#include "data/api/sampler.h"

typedef struct tensor_loader tensor_loader;

/* With workers, it runs on several threads at once. */
typedef tensor_dict *tensor_collate_fn(tensor_dict *const *samples, int64_t count, void *user);
/* Stacks the tensors of each name, or of each place in a name's list. Every sample needs the same names and
 * shapes. */
TENSOR_API tensor_dict *tensor_default_collate(tensor_dict *const *samples, int64_t count);

typedef struct {
    int64_t batch_size; /* 1 by default */
    int num_workers;    /* threads, at most 256. With 0, or TENSOR_NO_THREADS, the caller makes each batch */
    bool shuffle, drop_last, pin_memory;
    tensor_sampler *sampler; /* not together with `shuffle` */
    tensor_collate_fn *collate;
    void *collate_user;
    tensor_destroy_fn *collate_destroy;
    int prefetch_factor;  /* batches made ahead for each worker: 2 by default, at most 256 */
    tensor_optional seed; /* by default, drawn from the default generator when the first epoch begins */
} tensor_loader_options;

TENSOR_API tensor_loader *tensor_loader_new(tensor_dataset *dataset, const tensor_loader_options *options);
/* The number of batches in an epoch. */
TENSOR_API int64_t tensor_loader_length(const tensor_loader *loader);
/* 1: a batch. 0: the epoch is over, and the next call starts another. -1: an error, which names the sample
 * and its file; the next call goes on with the batch after, or gives 0 if it was the sampler that failed.
 * *batch is NULL unless the result is 1. */
TENSOR_API int tensor_loader_next(tensor_loader *loader, tensor_dict **batch);
/* Drops the rest of this epoch, so that the next call starts another. Between epochs it does nothing. */
TENSOR_API bool tensor_loader_reset(tensor_loader *loader);
/* Makes the next batch that one of that epoch, both counted from 0. With the same seed, this resumes a run.
 */
TENSOR_API bool tensor_loader_seek(tensor_loader *loader, int64_t epoch, int64_t batch);

#endif
