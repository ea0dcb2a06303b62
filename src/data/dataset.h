/* The object behind a dataset handle. */
#ifndef TENSOR_DATA_DATASET_H
#define TENSOR_DATA_DATASET_H

#include "data/api/dataset.h"
#include "data/samples.h"

/* Which fields are set tells the sort of dataset. The objects are held. */
typedef struct {
    tensor_object object;
    int64_t length;

    /* One that has samples of its own has one of these two. */
    tensor_dict *columns;
    tensor_get_item_fn *get_item;
    const char *const *paths; /* each sample's file, or NULL; they belong to `user` */

    /* Any other has `first`, and one of the three after it. */
    tensor_dataset *first, *second;
    tensor_t *indices;
    tensor_transform_fn *transform;

    void *user;
    tensor_destroy_fn *destroy;
} tensor_dataset_body;

/* NULL, with an error, for anything but a dataset. */
TENSOR_PRIVATE tensor_dataset_body *tensor_dataset_body_of(const tensor_dataset *dataset);

/* These take indices that are from 0 to the length less one. */

TENSOR_PRIVATE tensor_dict *tensor_read_sample(const tensor_dataset_body *dataset, int64_t index);
TENSOR_PRIVATE const char *tensor_sample_path(const tensor_dataset_body *dataset, int64_t index);

/* True for tensors, and for subsets of them. */
TENSOR_PRIVATE bool tensor_can_gather(const tensor_dataset_body *dataset);
/* What the default collation would make of these samples, with one copy for each column. */
TENSOR_PRIVATE tensor_dict *tensor_gather_samples(const tensor_dataset_body *dataset, const int64_t *indices,
                                                  int64_t count);

#endif
