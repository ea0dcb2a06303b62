/* Multi-head attention, for the function and the layer. */
#ifndef TENSOR_OPS_ATTENTION_MULTI_HEAD_H
#define TENSOR_OPS_ATTENTION_MULTI_HEAD_H

#include "core/body.h"
#include "ops/api/attention.h"

/* The arguments of tensor_multi_head_attention_forward, unchecked. */
typedef struct {
    const tensor_t *inputs[3]; /* the query, key and value */
    tensor_list in_proj_weights;
    const tensor_t *in_proj_bias, *bias_k, *bias_v, *out_proj_weight, *out_proj_bias;
    const tensor_t *key_padding_mask, *attn_mask;
    int64_t heads;
    double dropout;
    bool add_zero_attn, need_weights, batch_first;
    tensor_dtype autocast; /* or TENSOR_DEFAULT */
    const tensor_attention_options *options;
} tensor_multi_head_call;

/* If either result is NULL, both are. */
TENSOR_PRIVATE tensor_attention_result tensor_run_multi_head(const tensor_multi_head_call *call);

TENSOR_HELPER tensor_attention_result tensor_leave_attention(tensor_attention_result result) {
    tensor_t *both[] = {result.output, result.weights};
    tensor_leave_with(both, TENSOR_COUNT_OF(both));
    return result;
}

#endif
