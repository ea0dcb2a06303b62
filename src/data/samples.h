/* Working on samples and batches, which are dictionaries, and on vectors of indices. */
#ifndef TENSOR_DATA_SAMPLES_H
#define TENSOR_DATA_SAMPLES_H

#include "core/api/dict.h"
#include "core/body.h"

/* A new dictionary of what `change` makes of each tensor, those in lists included. NULL keeps each as it is.
 */
typedef tensor_t *tensor_change_fn(const tensor_t *t, const void *context);
TENSOR_PRIVATE tensor_dict *tensor_change_each(const tensor_dict *dict, tensor_change_fn *change,
                                               const void *context);

/* The default collation. Messages call the samples by their `indices`, or by position if that is NULL.
 * `paths` is NULL, or has the file of each sample that has one. */
TENSOR_PRIVATE tensor_dict *tensor_stack_samples(tensor_dict *const *samples, const int64_t *indices,
                                                 const char *const *paths, int64_t count);

/* Checks the user's vector of integers, and copies it into one that is int64, contiguous and on the CPU. */
TENSOR_PRIVATE tensor_t *tensor_index_vector(const tensor_t *indices);
/* Makes an index into a dataset of `length` samples count from the front, or raises. */
TENSOR_PRIVATE bool tensor_wrap_sample_index(int64_t *index, int64_t length);
/* The same, in place, for each element of such a vector, which it returns. Passes NULL through. */
TENSOR_PRIVATE tensor_t *tensor_wrap_sample_indices(tensor_t *indices, int64_t length);

TENSOR_HELPER int64_t *tensor_indices_in(const tensor_t *vector) {
    return (int64_t *)tensor_array_of(vector)->data;
}

TENSOR_HELPER bool tensor_check_not_negative(int64_t value, const char *name) {
    return TENSOR_REQUIRE(value >= 0, TENSOR_ERROR_ARGUMENT, "%s cannot be negative, but is %" PRId64, name,
                          value);
}

#endif
