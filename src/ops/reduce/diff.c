/* Differences of neighbours along an axis. */
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/join.h"
#include "ops/api/scans.h"
#include "ops/api/views.h"
#include "ops/output.h"

static tensor_t *tensor_differences(const tensor_t *t, int64_t n, int dim, const tensor_t *prepend,
                                    const tensor_t *append) {
    if (!tensor_valid(t)) return NULL;
    if (tensor_dim(t) == 0)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "needs at least one dimension, but the input has none");
    if (n < 0) return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "n must not be negative, but is %" PRId64, n);
    if (!tensor_wrap_dim(&dim, tensor_dim(t))) return NULL;
    const tensor_t *joined = t;
    if (prepend != TENSOR_NONE) joined = tensor_cat(TENSOR_LIST(prepend, joined), dim);
    if (append != TENSOR_NONE) joined = tensor_cat(TENSOR_LIST(joined, append), dim);
    if (!joined) return NULL;
    int64_t length = tensor_size(joined, dim);
    if (n == 0) return tensor_clone(t);
    if (n >= length || tensor_numel(joined) == 0)
        return tensor_clone(tensor_narrow(joined, dim, 0, tensor_greater(length - n, 0)));
    tensor_t *result = tensor_same(joined);
    for (; n > 0 && result; n--) {
        tensor_scope scope = tensor_scope_begin();
        tensor_t *later = tensor_slice(result, dim, 1, INT64_MAX, 1),
                 *earlier = tensor_slice(result, dim, 0, -1, 1);
        tensor_t *next =
            tensor_dtype_of(result) == TENSOR_BOOL ? tensor_ne(later, earlier) : tensor_sub(later, earlier);
        tensor_release(result);
        result = (tensor_t *)tensor_scope_return(scope, next);
    }
    return result;
}

tensor_t *tensor_diff(const tensor_t *t, int64_t n, int dim, const tensor_t *prepend,
                      const tensor_t *append) {
    return TENSOR_CALL(tensor_differences(t, n, dim, prepend, append));
}

tensor_t *tensor_diff_out(tensor_t *out, const tensor_t *t, int64_t n, int dim, const tensor_t *prepend,
                          const tensor_t *append) {
    return TENSOR_CALL(tensor_deliver(out, tensor_diff(t, n, dim, prepend, append)));
}
