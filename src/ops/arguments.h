/* Plain arguments that ops, layers and loaders have in common. */
#ifndef TENSOR_OPS_ARGUMENTS_H
#define TENSOR_OPS_ARGUMENTS_H

#include "base/error.h"
#include "core/api/types.h"

TENSOR_HELPER double tensor_given_or(tensor_optional option, double otherwise) {
    return option.given ? option.value : otherwise;
}

/* The same for a field of options that may be NULL. */
#define TENSOR_OPTION_OR(options, field, otherwise) \
    ((options) ? tensor_given_or((options)->field, otherwise) : (otherwise))

/* `name` is the argument's, as in "dropout". */
TENSOR_HELPER bool tensor_check_fraction(double value, const char *name) {
    return TENSOR_REQUIRE(value >= 0 && value <= 1, TENSOR_ERROR_ARGUMENT, "%s must be from 0 to 1, not %g",
                          name, value);
}

/* Of an array of the caller's. It catches a negative number that has become a size_t. */
TENSOR_HELPER bool tensor_check_count(size_t count, size_t item_bytes, const char *items) {
    return TENSOR_REQUIRE(count <= PTRDIFF_MAX / item_bytes, TENSOR_ERROR_ARGUMENT,
                          "no memory holds %" PRIu64 " %s", (uint64_t)count, items);
}

#endif
