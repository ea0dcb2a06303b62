/* The version, for callers that cannot see macros. */
#include "base/api/version.h"

const char *tensor_version(void) {
    return TENSOR_VERSION;
}
