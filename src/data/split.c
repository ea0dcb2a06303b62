/* Splitting a dataset at random. */
#include "data/dataset.h"
#include "ops/api/views.h"
#include "ops/arguments.h"

/* How far from 1 a sum of fractions may be, as in Python's math.isclose. */
#define TENSOR_FRACTION_TOLERANCE 1e-9

/* Each part gets its share rounded down, and then they take turns at what is left. */
static void tensor_sizes_from_fractions(const double *fractions, size_t count, int64_t total,
                                        int64_t *sizes) {
    int64_t left = total;
    for (size_t i = 0; i < count; i++) {
        double share = floor((double)total * fractions[i]);
        sizes[i] = share < (double)left ? (int64_t)share : left;
        left -= sizes[i];
    }
    for (size_t i = 0; i < count; i++)
        sizes[i] += left / (int64_t)count + ((int64_t)i < left % (int64_t)count);
}

static bool tensor_split_sizes(const double *lengths, size_t count, int64_t total, int64_t *sizes) {
    double sum = 0;
    bool are_whole = true;
    for (size_t i = 0; i < count; i++) {
        if (!(lengths[i] >= 0))
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "length %zu must be 0 or more, but is %g", i,
                                 lengths[i]);
        sum += lengths[i];
        are_whole = are_whole && lengths[i] == floor(lengths[i]);
    }
    if (fabs(sum - 1) <= TENSOR_FRACTION_TOLERANCE) {
        tensor_sizes_from_fractions(lengths, count, total, sizes);
        return true;
    }
    if (!are_whole || sum != (double)total)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "the lengths add up to %g: give whole numbers that add up to %" PRId64
                             ", or fractions that add up to 1",
                             sum, total);
    for (size_t i = 0; i < count; i++)
        sizes[i] = tensor_saturate(lengths[i], 0, total);
    return true;
}

/* The handles of the parts, in the type that tensor_leave_with takes. */
static tensor_t **tensor_split_dataset(const tensor_dataset *dataset, const double *lengths, size_t count,
                                       const tensor_random_options *random) {
    int64_t total = tensor_dataset_length(dataset);
    if (total < 0 || !TENSOR_REQUIRE(lengths && count > 0, TENSOR_ERROR_ARGUMENT, "give at least one length"))
        return NULL;
    int64_t *sizes = (int64_t *)tensor_scratch((int64_t)count, sizeof *sizes);
    tensor_t **parts = (tensor_t **)tensor_scratch((int64_t)count, sizeof *parts);
    if (!sizes || !parts || !tensor_split_sizes(lengths, count, total, sizes)) return NULL;
    tensor_t *order = tensor_randperm_with(total, TENSOR_CPU, random);
    int64_t start = 0;
    for (size_t i = 0; i < count; start += sizes[i++]) {
        parts[i] = (tensor_t *)tensor_dataset_subset(dataset, tensor_narrow(order, 0, start, sizes[i]));
        if (!parts[i]) return NULL;
    }
    return parts;
}

/* Ends the frame of the public call. */
static bool tensor_leave_with_parts(tensor_dataset **parts, const tensor_dataset *dataset,
                                    const double *lengths, size_t count,
                                    const tensor_random_options *random) {
    if (!tensor_check_count(count, sizeof *lengths, "lengths")) return tensor_leave_bool(false);
    tensor_t *const *made = tensor_split_dataset(dataset, lengths, count, random);
    for (size_t i = 0; parts && i < count; i++)
        parts[i] = made ? (tensor_dataset *)made[i] : NULL;
    if (!made || !TENSOR_REQUIRE(parts, TENSOR_ERROR_ARGUMENT, "the array for the parts is NULL"))
        return tensor_leave_bool(false);
    tensor_leave_with(made, count);
    return true;
}

bool tensor_dataset_random_split_with(const tensor_dataset *dataset, const double *lengths, size_t count,
                                      tensor_dataset **parts, const tensor_random_options *random) {
    tensor_enter(__func__);
    return tensor_leave_with_parts(parts, dataset, lengths, count, random);
}

bool tensor_dataset_random_split(const tensor_dataset *dataset, const double *lengths, size_t count,
                                 tensor_dataset **parts) {
    tensor_enter(__func__);
    return tensor_leave_with_parts(parts, dataset, lengths, count, NULL);
}
