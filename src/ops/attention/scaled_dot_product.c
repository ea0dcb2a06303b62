/* scaled_dot_product_attention: its checks, and the views that line its operands up. */
#include "ops/api/attention.h"
#include "ops/api/copy.h"
#include "ops/api/views.h"
#include "ops/attention/blocks.h"
#include "ops/autocast.h"
#include "ops/record.h"

static bool tensor_check_attention_operands(const tensor_t *query, const tensor_t *key,
                                            const tensor_t *value) {
    if (!tensor_all_valid(TENSOR_LIST(query, key, value)) ||
        !tensor_check_dtype_in(tensor_dtype_of(query), TENSOR_FLOATS, "the query") ||
        !tensor_check_same_dtype(key, "the key", query, "the query") ||
        !tensor_check_same_dtype(value, "the value", query, "the query"))
        return false;
    return TENSOR_REQUIRE(tensor_dim(query) >= 2 && tensor_dim(key) >= 2 && tensor_dim(value) >= 2 &&
                              tensor_size(query, -1) == tensor_size(key, -1) &&
                              tensor_size(key, -2) == tensor_size(value, -2),
                          TENSOR_ERROR_SHAPE,
                          "the query, key and value are %s, %s and %s, but must be [..., queries, width], "
                          "[..., keys, width] and [..., keys, any]",
                          tensor_shape_text(query), tensor_shape_text(key), tensor_shape_text(value));
}

static bool tensor_check_grouped_heads(const tensor_t *query, const tensor_t *key, const tensor_t *value) {
    return TENSOR_REQUIRE(tensor_dim(query) >= 3 && tensor_dim(key) >= 3 && tensor_dim(value) >= 3 &&
                              tensor_size(key, -3) == tensor_size(value, -3) && tensor_size(key, -3) > 0 &&
                              tensor_size(query, -3) % tensor_size(key, -3) == 0,
                          TENSOR_ERROR_SHAPE,
                          "the query, key and value are %s, %s and %s, but with enable_gqa the key and value "
                          "must have one number of heads (axis -3), which divides the query's",
                          tensor_shape_text(query), tensor_shape_text(key), tensor_shape_text(value));
}

/* The shape [..., queries, keys]. Grouped heads count as one here, since they fit the query's. */
static bool tensor_scores_shape(tensor_t *const *operands, bool grouped, tensor_dims *shape) {
    shape->count = 0;
    for (int i = TENSOR_ATTENTION_QUERY; i <= TENSOR_ATTENTION_VALUE; i++) {
        tensor_dims leading = tensor_shape(operands[i]);
        leading.count -= 2;
        if (grouped && i != TENSOR_ATTENTION_QUERY) leading.at[leading.count - 1] = 1;
        for (int back = 1; back <= leading.count && back <= shape->count; back++) {
            int64_t own = leading.at[leading.count - back], others = shape->at[shape->count - back];
            if (own != others && own != 1 && others != 1)
                return TENSOR_REFUSE(
                    TENSOR_ERROR_SHAPE,
                    "the leading axes of the query %s, key %s and value %s do not broadcast%s",
                    tensor_shape_text(operands[TENSOR_ATTENTION_QUERY]),
                    tensor_shape_text(operands[TENSOR_ATTENTION_KEY]),
                    tensor_shape_text(operands[TENSOR_ATTENTION_VALUE]),
                    back == 1 ? ": if queries share heads of the key, set enable_gqa" : "");
        }
        if (!tensor_broadcast_shape(shape, &leading)) return false;
    }
    shape->at[shape->count++] = tensor_size(operands[TENSOR_ATTENTION_QUERY], -2);
    shape->at[shape->count++] = tensor_size(operands[TENSOR_ATTENTION_KEY], -2);
    return true;
}

static bool tensor_check_attention_mask(const tensor_t *mask, const tensor_t *query,
                                        const tensor_dims *scores) {
    if (mask == TENSOR_NONE) return true;
    if (!tensor_all_valid(TENSOR_LIST(query, mask))) return false;
    tensor_dims shape = tensor_shape(mask);
    bool fits = shape.count <= scores->count;
    for (int back = 1; fits && back <= shape.count; back++)
        fits = shape.at[shape.count - back] == 1 ||
               shape.at[shape.count - back] == scores->at[scores->count - back];
    return TENSOR_REQUIRE(fits, TENSOR_ERROR_SHAPE,
                          "attn_mask is %s, which does not broadcast to %s: [..., queries, keys]",
                          tensor_shape_text(mask), tensor_dims_text(scores)) &&
           tensor_check_mask_dtype(mask, "attn_mask");
}

/* Gives an operand `axes` axes. With `groups`, its heads become [groups, heads of each]. */
static tensor_t *tensor_line_up(tensor_t *t, int axes, int64_t groups) {
    if (t == TENSOR_NONE) return t;
    while (t && tensor_dim(t) < axes)
        t = tensor_unsqueeze(t, 0);
    if (!groups) return t;
    int64_t heads = tensor_size(t, -3);
    return tensor_unflatten(t, -3, heads == 1 ? TENSOR_DIMS(1, 1) : TENSOR_DIMS(groups, heads / groups));
}

/* As in decoding, where a float32 copy of 16-bit keys and values would take longer than all the rest. */
static bool tensor_reads_cache_once(tensor_t *const *operands) {
    const tensor_t *query = operands[TENSOR_ATTENTION_QUERY];
    tensor_list inputs = {TENSOR_ATTENTION_OPERANDS, operands};
    return tensor_size(query, -2) == 1 && tensor_device_of(query) == TENSOR_CPU &&
           !tensor_is_recording(inputs);
}

static tensor_t *tensor_checked_attention(const tensor_t *query, const tensor_t *key, const tensor_t *value,
                                          const tensor_t *mask, double dropout, bool is_causal,
                                          const tensor_scaled_dot_product_attention_options *options) {
    bool grouped = options && options->enable_gqa;
    tensor_t *operands[] = {(tensor_t *)query, (tensor_t *)key, (tensor_t *)value, (tensor_t *)mask};
    tensor_dims shape;
    if (!tensor_check_attention_operands(query, key, value) ||
        (grouped && !tensor_check_grouped_heads(query, key, value)) ||
        !tensor_scores_shape(operands, grouped, &shape) ||
        !tensor_check_attention_mask(mask, query, &shape) || !tensor_check_fraction(dropout, "dropout"))
        return NULL;

    int64_t width = tensor_size(query, -1), groups = grouped ? tensor_size(key, -3) : 0;
    int last_widened = tensor_reads_cache_once(operands) ? TENSOR_ATTENTION_QUERY : TENSOR_ATTENTION_VALUE;
    for (int i = TENSOR_ATTENTION_QUERY; i <= last_widened; i++)
        operands[i] = tensor_to(operands[i], tensor_compute_dtype(tensor_dtype_of(query)));
    shape.at[shape.count - 1] = width;
    operands[TENSOR_ATTENTION_QUERY] = tensor_expand(operands[TENSOR_ATTENTION_QUERY], shape);
    for (int i = 0; i < TENSOR_ATTENTION_OPERANDS; i++) {
        operands[i] = tensor_line_up(operands[i], shape.count, groups);
        if (!operands[i]) return NULL;
    }

    tensor_attention_rule rule = {TENSOR_OPTION_OR(options, scale, 1 / sqrt((double)width)), dropout,
                                  is_causal};
    tensor_t *output = tensor_attend(operands, rule);
    return tensor_type_as(grouped ? tensor_flatten(output, -4, -3) : output, query);
}

tensor_t *tensor_scaled_dot_product_attention(const tensor_t *query, const tensor_t *key,
                                              const tensor_t *value, const tensor_t *attn_mask,
                                              double dropout_p, bool is_causal) {
    return TENSOR_CALL(tensor_checked_attention(tensor_lowered(query), tensor_lowered(key),
                                                tensor_lowered(value), attn_mask, dropout_p, is_causal,
                                                NULL));
}

tensor_t *
tensor_scaled_dot_product_attention_with(const tensor_t *query, const tensor_t *key, const tensor_t *value,
                                         const tensor_t *attn_mask, double dropout_p, bool is_causal,
                                         const tensor_scaled_dot_product_attention_options *options) {
    return TENSOR_CALL(tensor_checked_attention(tensor_lowered(query), tensor_lowered(key),
                                                tensor_lowered(value), attn_mask, dropout_p, is_causal,
                                                options));
}
