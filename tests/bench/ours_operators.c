/* tensor.h's side of the rows that time an operator. */
#include "ours.h"

#define AXIS ((int)arguments[0])

static results one(tensor_t *t) {
    return (results){{t}};
}

static results both(tensor_ranked ranked) {
    return (results){{ranked.values, ranked.indices}};
}

/* With respect to the first so many inputs. */
static results gradients(const tensor_t *output, size_t inputs, const tensor_t *output_gradient) {
    results found = {{NULL}};
    tensor_autograd_grad(TENSOR_LIST(output), (tensor_list){inputs, x}, TENSOR_LIST(output_gradient), NULL,
                         found.at);
    return found;
}

static tensor_t *layer_norm(void) {
    return tensor_layer_norm(x[0], TENSOR_DIMS(tensor_size(x[0], -1)), x[1], x[2], 1e-5);
}

static tensor_t *to_planes(void) {
    tensor_t *planes = tensor_permute(x[0], TENSOR_DIMS(0, 3, 1, 2));
    return tensor_copy_(tensor_empty(tensor_shape(planes), TENSOR_FLOAT32), planes);
}

static tensor_t *chain(void) {
    tensor_t *y = x[0];
    for (int64_t i = 0; i < arguments[0]; i++)
        y = tensor_add(y, x[0]);
    return tensor_sum(y);
}

/* X(name, results) */
#define OPERATORS(X)                                                                       \
    X(add, one(tensor_add(x[0], x[1])))                                                    \
    X(mul, one(tensor_mul(x[0], x[1])))                                                    \
    X(div, one(tensor_div(x[0], x[1])))                                                    \
    X(view, one(tensor_view(x[0], TENSOR_DIMS(-1))))                                       \
    X(exp, one(tensor_exp(x[0])))                                                          \
    X(log, one(tensor_log(x[0])))                                                          \
    X(sin, one(tensor_sin(x[0])))                                                          \
    X(tanh, one(tensor_tanh(x[0])))                                                        \
    X(sigmoid, one(tensor_sigmoid(x[0])))                                                  \
    X(gelu, one(tensor_gelu(x[0])))                                                        \
    X(to, one(tensor_to(x[0], dtypes[arguments[0]])))                                      \
    X(contiguous, one(tensor_contiguous(x[0])))                                            \
    X(to_planes, one(to_planes()))                                                         \
    X(cat, one(tensor_cat((tensor_list){(size_t)x_count, x}, AXIS)))                       \
    X(masked_select, one(tensor_masked_select(x[0], x[1])))                                \
    X(sum, one(tensor_sum_dim(x[0], TENSOR_DIMS(AXIS), false)))                            \
    X(mean, one(tensor_mean_dim(x[0], TENSOR_DIMS(AXIS), false)))                          \
    X(max, both(tensor_max_dim(x[0], AXIS, false)))                                        \
    X(argmax, one(tensor_argmax_dim(x[0], AXIS, false)))                                   \
    X(softmax, one(tensor_softmax(x[0], AXIS)))                                            \
    X(softmax_backward, gradients(tensor_softmax(x[0], AXIS), 1, x[1]))                    \
    X(layer_norm, one(layer_norm()))                                                       \
    X(layer_norm_backward, gradients(layer_norm(), 3, x[3]))                               \
    X(cross_entropy, one(tensor_cross_entropy(x[0], x[1])))                                \
    X(cross_entropy_backward, gradients(tensor_cross_entropy(x[0], x[1]), 1, TENSOR_NONE)) \
    X(chain_backward, gradients(chain(), 1, TENSOR_NONE))                                  \
    X(sort, both(tensor_sort(x[0], -1, false)))                                            \
    X(topk, both(tensor_topk(x[0], arguments[0], -1, true)))                               \
    X(randn, one(tensor_randn(TENSOR_DIMS(arguments[0]), TENSOR_FLOAT32)))                 \
    X(gather, one(tensor_gather(x[0], AXIS, x[1])))                                        \
    X(index_add, one(tensor_index_add(x[0], AXIS, x[1], x[2])))                            \
    X(matmul, one(tensor_matmul(x[0], x[1])))                                              \
    X(narrow_matmul, one(tensor_matmul(x[0], x[1])))

#define DEFINE(name, call)             \
    static results call_##name(void) { \
        return call;                   \
    }
OPERATORS(DEFINE)

#define ENTRY(name, call) {#name, call_##name, NULL},
const op operators[] = {OPERATORS(ENTRY){NULL, NULL, NULL}};
