/* Making one batch. It is a function of the epoch and the batch's number, so any thread may make any. */
#ifndef TENSOR_DATA_BATCH_H
#define TENSOR_DATA_BATCH_H

#include "data/api/loader.h"
#include "data/dataset.h"

/* Nothing but `is_cancelled` changes while batches are being made. */
typedef struct {
    const tensor_dataset_body *dataset;
    tensor_loader_options options; /* with the defaults filled in */
    int64_t samples, batches;
    const int64_t *order; /* the index of each sample, or NULL for 0, 1, 2, ... */
    uint64_t key;         /* from the seed and the epoch's number */
    bool grad_enabled;
    tensor_dtype autocast;
    int is_cancelled; /* atomic: nobody wants the batches that are under way */
} tensor_epoch;

typedef struct {
    tensor_status status;
    char message[sizeof tensor_this_thread.message];
} tensor_failure;

typedef struct {
    tensor_dict *batch;     /* held, or NULL if it failed or was cancelled */
    tensor_failure failure; /* if it is NULL */
    int64_t culprit;        /* the sample that failed, or -1 if it was not one of them */
} tensor_outcome;

/* Leaves the thread's pending error, settings and generator as they were. */
TENSOR_PRIVATE void tensor_make_batch(const tensor_epoch *epoch, int64_t number, tensor_outcome *outcome);
/* Gives up the outcome for a handle to its batch, or raises its error on this thread. */
TENSOR_PRIVATE tensor_dict *tensor_accept_batch(const tensor_epoch *epoch, int64_t number,
                                                const tensor_outcome *outcome);

#endif
