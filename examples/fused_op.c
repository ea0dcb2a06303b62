/* An elementwise op of your own: a soft cap, limit * tanh(x / limit), in one pass over memory.
 * You write the loop over plain arrays; broadcasting, promotion, strides and threads come with it. */
#include "tensor.h"

#include <math.h>

static void soft_cap_loop(float *result, const float *const *inputs, int64_t count, void *user) {
    const float *x = inputs[0], *limit = inputs[1];
    (void)user;
    for (int64_t i = 0; i < count; i++)
        result[i] = limit[i] * tanhf(x[i] / limit[i]);
}

/* Written in ordinary ops, so it can be differentiated in turn. */
static tensor_t *soft_cap_backward(const tensor_t *grad, tensor_list inputs, int input, void *user) {
    tensor_t *ratio = tensor_div(inputs.at[0], inputs.at[1]);
    tensor_t *squashed = tensor_tanh(ratio);
    tensor_t *slope = tensor_sub(tensor_scalar(1), tensor_square(squashed));
    (void)user;
    return tensor_mul(grad, input == 0 ? slope : tensor_sub(squashed, tensor_mul(ratio, slope)));
}

static tensor_t *soft_cap(const tensor_t *x, const tensor_t *limit) {
    static const tensor_elementwise_op op = {.float32 = soft_cap_loop, .backward = soft_cap_backward};
    return tensor_elementwise(&op, TENSOR_LIST(x, limit));
}

int main(void) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *logits = tensor_literal("[[-80, 1, 45], [3, -20, 200]]", TENSOR_FLOAT32 | TENSOR_REQUIRES_GRAD);

    puts("One limit for each row:");
    tensor_t *capped = soft_cap(logits, tensor_literal("[[30], [50]]", TENSOR_INT64));
    tensor_print(capped);

    puts("Its gradient:");
    tensor_backward(tensor_sum(capped));
    tensor_print(tensor_grad(logits));

    puts("The same loop serves a transposed float16 tensor and a number:");
    tensor_print(soft_cap(tensor_T(tensor_half(tensor_detach(logits))), tensor_scalar(30)));

    tensor_scope_end(scope);
    return tensor_error() != NULL;
}
