/* ---- Datasets ------------------------------------------------------------------------------------------
 *
 * A dataset has a length, and gives the sample at each index as a dictionary of tensors. It never changes, so
 * any number of threads and loaders may read it. A negative index counts from the end. */
#ifndef TENSOR_DATA_API_DATASET_H
#define TENSOR_DATA_API_DATASET_H

#include "core/api/dict.h"
#include "ops/api/random.h"

typedef struct tensor_dataset tensor_dataset;

/* With workers, these run on several threads at once. `index` is from 0 to the length less one. */
typedef tensor_dict *tensor_get_item_fn(int64_t index, void *user);
/* It may change the dictionary and return it. The tensors in it may be the dataset's own, so it replaces them
 * and does not write to them. */
typedef tensor_dict *tensor_transform_fn(tensor_dict *sample, void *user);

TENSOR_API tensor_dataset *tensor_dataset_new(int64_t length, tensor_get_item_fn *get_item, void *user,
                                              tensor_destroy_fn *destroy);
/* TensorDataset: sample i holds a view of row i of each column. The tensors are shared, not copied. */
TENSOR_API tensor_dataset *tensor_dataset_from_tensors(const tensor_dict *columns);
TENSOR_API tensor_dataset *tensor_dataset_concat(tensor_dataset *first, tensor_dataset *second);
/* `indices` is a vector of integers, and is copied. */
TENSOR_API tensor_dataset *tensor_dataset_subset(const tensor_dataset *dataset, const tensor_t *indices);
/* Each sample goes through `transform` whenever it is read. */
TENSOR_API tensor_dataset *tensor_dataset_map(const tensor_dataset *dataset, tensor_transform_fn *transform,
                                              void *user, tensor_destroy_fn *destroy);
/* Fills `parts` with `count` subsets. `lengths` are whole numbers that add up to the dataset's length, or
 * fractions that add up to 1. A seed gives the split that it gives in PyTorch. On failure each is NULL. */
TENSOR_API bool tensor_dataset_random_split(const tensor_dataset *dataset, const double *lengths,
                                            size_t count, tensor_dataset **parts);
TENSOR_API bool tensor_dataset_random_split_with(const tensor_dataset *dataset, const double *lengths,
                                                 size_t count, tensor_dataset **parts,
                                                 const tensor_random_options *random);

TENSOR_API int64_t tensor_dataset_length(const tensor_dataset *dataset);
TENSOR_API tensor_dict *tensor_dataset_get(const tensor_dataset *dataset, int64_t index);
/* The file from which a sample comes, or NULL without an error if it has none. Lasts as the dataset does. */
TENSOR_API const char *tensor_dataset_path(const tensor_dataset *dataset, int64_t index);

#endif
