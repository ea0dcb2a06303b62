/* Multi-head attention: projections and masks around tensor_attend. Tensors have PyTorch's layouts, on which
 * the draws of a later dropout depend. */
#include "ops/attention/multi_head.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/join.h"
#include "ops/api/mask.h"
#include "ops/api/product.h"
#include "ops/api/rearrange.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/attention/blocks.h"
#include "ops/autocast.h"

typedef struct {
    int64_t queries, keys, batch, features;
    bool is_batched;
} tensor_multi_head_extent;

static const char *const tensor_multi_head_names[] = {"the query", "the key", "the value"};

/* The dtype of the results. */
static tensor_dtype tensor_multi_head_dtype(const tensor_multi_head_call *call) {
    tensor_dtype own = tensor_dtype_of(call->inputs[0]);
    return call->autocast && own != TENSOR_FLOAT64 ? call->autocast : own;
}

/* An operand of a projection. For the sake of the weights, if those are wanted, nothing rounds to 16 bits. */
static const tensor_t *tensor_projection_operand(const tensor_multi_head_call *call, const tensor_t *t,
                                                 const char *name) {
    if (t == TENSOR_NONE) return t;
    if (call->autocast) t = tensor_autocast_to(t, call->autocast);
    if (!tensor_valid(t)) return NULL;
    tensor_dtype dtype = tensor_multi_head_dtype(call);
    if (tensor_dtype_of(t) != dtype)
        return TENSOR_FAIL(TENSOR_ERROR_DTYPE, "%s is %s but the query is %s: cast it with %s", name,
                           tensor_dtype_text(t), tensor_traits(dtype)->name, tensor_traits(dtype)->cast);
    return call->need_weights ? tensor_to(t, tensor_compute_dtype(dtype)) : t;
}

static tensor_t *tensor_project(const tensor_multi_head_call *call, const tensor_t *input,
                                const tensor_t *weight, const tensor_t *bias) {
    return tensor_linear(input, tensor_projection_operand(call, weight, "a projection's weight"),
                         tensor_projection_operand(call, bias, "a projection's bias"));
}

static bool tensor_measure_multi_head(const tensor_multi_head_call *call, tensor_multi_head_extent *extent) {
    const tensor_t *query = call->inputs[0], *key = call->inputs[1], *value = call->inputs[2];
    if (!tensor_all_valid(TENSOR_LIST(query, key, value)) ||
        !tensor_check_dtype_in(tensor_dtype_of(query), TENSOR_FLOATS, "the query"))
        return false;
    int axes = tensor_dim(query), length_axis = axes == 3 && call->batch_first, batch_axis = !length_axis;
    extent->is_batched = axes == 3;
    if ((axes != 2 && axes != 3) || tensor_dim(key) != axes || tensor_dim(value) != axes ||
        tensor_size(key, length_axis) != tensor_size(value, length_axis) ||
        (axes == 3 && (tensor_size(key, batch_axis) != tensor_size(query, batch_axis) ||
                       tensor_size(value, batch_axis) != tensor_size(query, batch_axis))))
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "the query, key and value are %s, %s and %s, but must all be [%s, features] or "
                             "[length, features], with one batch size, and as many values as keys",
                             tensor_shape_text(query), tensor_shape_text(key), tensor_shape_text(value),
                             call->batch_first ? "batch, length" : "length, batch");
    extent->queries = tensor_size(query, length_axis);
    extent->keys = tensor_size(key, length_axis);
    extent->batch = axes == 3 ? tensor_size(query, batch_axis) : 1;
    extent->features = tensor_size(query, -1);
    return TENSOR_REQUIRE(call->heads > 0 && extent->features % call->heads == 0, TENSOR_ERROR_SHAPE,
                          "the query's %" PRId64 " features do not divide among %" PRId64 " heads",
                          extent->features, call->heads) &&
           TENSOR_REQUIRE(call->in_proj_weights.at &&
                              (call->in_proj_weights.count == 1 || call->in_proj_weights.count == 3),
                          TENSOR_ERROR_ARGUMENT, "in_proj_weights must hold 1 or 3 matrices") &&
           TENSOR_REQUIRE((call->bias_k == TENSOR_NONE) == (call->bias_v == TENSOR_NONE),
                          TENSOR_ERROR_ARGUMENT, "give both bias_k and bias_v, or neither") &&
           tensor_check_fraction(call->dropout, "dropout");
}

/* ---- Projections ---- */

/* Projects input `which` into `count` times the query's features, as [length, batch, count * features]. */
static tensor_t *tensor_project_input(const tensor_multi_head_call *call, int which, int count,
                                      const tensor_t *weight, const tensor_t *bias) {
    const tensor_t *input =
        tensor_projection_operand(call, call->inputs[which], tensor_multi_head_names[which]);
    if (!tensor_valid(input) || !tensor_valid(weight)) return NULL;
    tensor_dims expected = TENSOR_DIMS(count * tensor_size(call->inputs[0], -1), tensor_size(input, -1));
    if (!tensor_dims_equal(&tensor_array_of(weight)->shape, &expected))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "%s is %s, so its projection must be %s, not %s",
                           tensor_multi_head_names[which], tensor_shape_text(input),
                           tensor_dims_text(&expected), tensor_shape_text(weight));
    tensor_t *projected = tensor_project(call, input, weight, bias);
    if (tensor_dim(input) == 2) return tensor_unsqueeze(projected, 1);
    return call->batch_first ? tensor_transpose(projected, 0, 1) : projected;
}

static bool tensor_project_inputs(const tensor_multi_head_call *call, tensor_t **projected) {
    tensor_t *const *given = call->in_proj_weights.at;
    bool is_packed = call->in_proj_weights.count == 1;
    if (is_packed && tensor_is_same(call->inputs[0], call->inputs[1]) &&
        tensor_is_same(call->inputs[0], call->inputs[2]))
        return tensor_tensor_split(tensor_project_input(call, 0, 3, given[0], call->in_proj_bias), 3, -1,
                                   projected, 3) > 0;

    tensor_t *weights[3], *biases[] = {TENSOR_NONE, TENSOR_NONE, TENSOR_NONE};
    if ((is_packed && tensor_tensor_split(given[0], 3, 0, weights, 3) < 0) ||
        (call->in_proj_bias != TENSOR_NONE && tensor_tensor_split(call->in_proj_bias, 3, 0, biases, 3) < 0))
        return false;
    for (int i = 0; i < 3; i++) {
        projected[i] = tensor_project_input(call, i, 1, is_packed ? weights[i] : given[i], biases[i]);
        if (!projected[i]) return false;
    }
    return true;
}

/* bias_k or bias_v, and then zeros, as further positions of the keys or values. */
static tensor_t *tensor_append_positions(const tensor_multi_head_call *call, tensor_t *sequence,
                                         const tensor_t *bias) {
    tensor_dims position = TENSOR_DIMS(1, tensor_size(sequence, 1), tensor_size(sequence, 2));
    if (bias != TENSOR_NONE)
        sequence =
            tensor_cat(TENSOR_LIST(sequence, tensor_expand(tensor_type_as(bias, sequence), position)), 0);
    if (!call->add_zero_attn) return sequence;
    return tensor_cat(TENSOR_LIST(sequence, tensor_new_zeros(sequence, position)), 0);
}

/* [length, batch, features] as [batch, heads, length, width]. */
static tensor_t *tensor_split_heads(const tensor_t *sequence, int64_t heads) {
    tensor_dims sizes = TENSOR_DIMS(heads, tensor_size(sequence, 2) / heads);
    return tensor_permute(tensor_unflatten(sequence, 2, sizes), TENSOR_DIMS(1, 2, 0, 3));
}

/* ---- Masks ---- */

/* Adds a mask, in the shape `lined_up`, to the sum of those before it, which may be TENSOR_NONE. */
static tensor_t *tensor_add_mask(tensor_t *sum, const tensor_t *mask, tensor_dims lined_up) {
    tensor_t *term = tensor_reshape(mask, lined_up);
    if (term && tensor_dtype_of(term) == TENSOR_BOOL)
        term = tensor_masked_fill_(tensor_zeros_like(term, TENSOR_FLOAT32), term, tensor_scalar(-INFINITY));
    return sum == TENSOR_NONE ? term : tensor_add(sum, term);
}

static bool tensor_check_mask_shape(const tensor_t *mask, const char *name, tensor_dims shape,
                                    const char *meaning) {
    return tensor_valid(mask) && tensor_check_mask_dtype(mask, name) &&
           TENSOR_REQUIRE(tensor_dims_equal(&tensor_array_of(mask)->shape, &shape), TENSOR_ERROR_SHAPE,
                          "%s is %s, but must be %s: %s", name, tensor_shape_text(mask),
                          tensor_dims_text(&shape), meaning);
}

/* Both masks as one to add, which broadcasts to [batch, heads, queries, keys]; or TENSOR_NONE. */
static tensor_t *tensor_merge_masks(const tensor_multi_head_call *call,
                                    const tensor_multi_head_extent *extent) {
    int64_t batch = extent->batch, queries = extent->queries, keys = extent->keys;
    tensor_t *sum = TENSOR_NONE;
    if (call->attn_mask != TENSOR_NONE) {
        bool by_head = tensor_dim(call->attn_mask) == 3;
        if (!tensor_check_mask_shape(call->attn_mask, "attn_mask",
                                     by_head ? TENSOR_DIMS(batch * call->heads, queries, keys)
                                             : TENSOR_DIMS(queries, keys),
                                     "[queries, keys] or [batch * heads, queries, keys]"))
            return NULL;
        sum = tensor_add_mask(sum, call->attn_mask,
                              TENSOR_DIMS(by_head ? batch : 1, by_head ? call->heads : 1, queries, keys));
    }
    if (call->key_padding_mask == TENSOR_NONE) return sum;
    if (!tensor_check_mask_shape(call->key_padding_mask, "key_padding_mask",
                                 extent->is_batched ? TENSOR_DIMS(batch, keys) : TENSOR_DIMS(keys),
                                 extent->is_batched ? "[batch, keys]" : "[keys]"))
        return NULL;
    return tensor_add_mask(sum, call->key_padding_mask, TENSOR_DIMS(batch, 1, 1, keys));
}

/* Every query sees the appended positions. They come last, so causality has to be spelt out in the mask. */
static tensor_t *tensor_widen_mask(tensor_t *mask, const tensor_multi_head_extent *extent,
                                   const tensor_t *key, tensor_attention_rule *rule) {
    int64_t appended = tensor_size(key, -2) - extent->keys;
    if (appended == 0) return mask;
    if (rule->is_causal) {
        tensor_dims shape = TENSOR_DIMS(1, 1, extent->queries, extent->keys);
        mask = tensor_add_mask(mask, tensor_triu_(tensor_new_full(key, shape, -INFINITY), 1), shape);
        rule->is_causal = false;
    }
    return mask == TENSOR_NONE ? mask : tensor_pad(mask, TENSOR_DIMS(0, appended), TENSOR_PAD_CONSTANT, 0);
}

/* ---- The whole ---- */

/* `attended` is [batch, heads, queries, width]. */
static tensor_t *tensor_project_output(const tensor_multi_head_call *call, const tensor_t *attended) {
    tensor_dtype dtype = tensor_multi_head_dtype(call);
    if (!call->need_weights) attended = tensor_to(attended, dtype);
    tensor_t *merged = tensor_flatten(tensor_permute(attended, TENSOR_DIMS(2, 0, 1, 3)), 2, 3);
    tensor_t *output =
        tensor_to(tensor_project(call, merged, call->out_proj_weight, call->out_proj_bias), dtype);
    if (tensor_dim(call->inputs[0]) == 2) return tensor_squeeze_dim(output, 1);
    return call->batch_first ? tensor_transpose(output, 0, 1) : output;
}

static tensor_t *tensor_report_weights(const tensor_multi_head_call *call, const tensor_t *weights) {
    if (!call->options || !call->options->no_average_attn_weights)
        weights = tensor_mean_dim(weights, TENSOR_DIMS(1), false);
    if (tensor_dim(call->inputs[0]) == 2) weights = tensor_squeeze_dim(weights, 0);
    /* They come from a softmax, which autocast keeps in float32. */
    return call->autocast ? tensor_same(weights) : tensor_to(weights, tensor_multi_head_dtype(call));
}

tensor_attention_result tensor_run_multi_head(const tensor_multi_head_call *call) {
    tensor_attention_result failure = {NULL, NULL}, result = {NULL, TENSOR_NONE};
    tensor_multi_head_extent extent;
    tensor_t *operands[TENSOR_ATTENTION_OPERANDS];
    if (!tensor_measure_multi_head(call, &extent) || !tensor_project_inputs(call, operands)) return failure;
    tensor_dtype compute = tensor_compute_dtype(tensor_multi_head_dtype(call));
    operands[TENSOR_ATTENTION_KEY] =
        tensor_append_positions(call, operands[TENSOR_ATTENTION_KEY], call->bias_k);
    operands[TENSOR_ATTENTION_VALUE] =
        tensor_append_positions(call, operands[TENSOR_ATTENTION_VALUE], call->bias_v);
    for (int i = TENSOR_ATTENTION_QUERY; i <= TENSOR_ATTENTION_VALUE; i++) {
        operands[i] = tensor_split_heads(tensor_to(operands[i], compute), call->heads);
        if (!operands[i]) return failure;
    }
    tensor_attention_rule rule = {1 / sqrt((double)tensor_size(operands[TENSOR_ATTENTION_QUERY], -1)),
                                  call->dropout, call->options && call->options->is_causal};
    operands[TENSOR_ATTENTION_MASK] =
        tensor_widen_mask(tensor_merge_masks(call, &extent), &extent, operands[TENSOR_ATTENTION_KEY], &rule);
    if (!operands[TENSOR_ATTENTION_MASK]) return failure;

    if (call->need_weights) {
        tensor_t *weights = tensor_attention_weights(operands, rule);
        result.output = tensor_project_output(call, tensor_matmul(weights, operands[TENSOR_ATTENTION_VALUE]));
        result.weights = tensor_report_weights(call, weights);
    } else {
        result.output = tensor_project_output(call, tensor_attend(operands, rule));
    }
    return result.output && result.weights ? result : failure;
}

tensor_attention_result tensor_multi_head_attention_forward(
    const tensor_t *query, const tensor_t *key, const tensor_t *value, int64_t num_heads,
    tensor_list in_proj_weights, const tensor_t *in_proj_bias, const tensor_t *bias_k, const tensor_t *bias_v,
    bool add_zero_attn, double dropout_p, const tensor_t *out_proj_weight, const tensor_t *out_proj_bias,
    const tensor_t *key_padding_mask, bool need_weights, const tensor_t *attn_mask,
    const tensor_attention_options *options) {
    tensor_enter(__func__);
    tensor_multi_head_call call = {{query, key, value},
                                   in_proj_weights,
                                   in_proj_bias,
                                   bias_k,
                                   bias_v,
                                   out_proj_weight,
                                   out_proj_bias,
                                   key_padding_mask,
                                   attn_mask,
                                   num_heads,
                                   dropout_p,
                                   add_zero_attn,
                                   need_weights,
                                   false,
                                   tensor_autocast_here(),
                                   options};
    return tensor_leave_attention(tensor_run_multi_head(&call));
}
