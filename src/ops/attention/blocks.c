/* Only one block's scores exist at a time. The backward pass works them out again, and draws the same dropout
 * again from the generator's saved state. A problem of one block is an ordinary composition. */
#include "ops/attention/blocks.h"
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/gradients.h"
#include "ops/api/mask.h"
#include "ops/api/product.h"
#include "ops/api/random.h"
#include "ops/api/rearrange.h"
#include "ops/api/reductions.h"
#include "ops/api/scans.h"
#include "ops/api/views.h"
#include "ops/product/multiply.h"
#include "ops/record.h"

/* Scores in a block: on the CPU few enough to stay in the caches, and elsewhere enough to fill the device. */
#define TENSOR_BLOCK_SCORES_CPU (1 << 18)
#define TENSOR_BLOCK_SCORES_DEVICE (1 << 24)
/* With fewer queries, reading the keys would take longer than multiplying by them. */
#define TENSOR_BLOCK_LEAST_QUERIES 64
/* A causal block skips the keys after its last query, so short ones save nearly half the work. */
#define TENSOR_BLOCK_CAUSAL_QUERIES 128

/* What the node saves, after the operands. */
enum { TENSOR_ATTENTION_RANDOM_STATE = TENSOR_ATTENTION_OPERANDS };

/* A box in the space [..., queries]. Those at the far edges are cut short. */
typedef struct {
    tensor_attention_rule rule;
    tensor_random_options random;
    tensor_dims space, start, extent;
    int64_t keys;
} tensor_attention_block;

static tensor_attention_block tensor_whole_block(tensor_t *const *operands, tensor_attention_rule rule) {
    tensor_dims space = tensor_shape(operands[TENSOR_ATTENTION_QUERY]);
    space.count--;
    tensor_attention_block block = {
        rule, {NULL}, space, {space.count, {0}}, space, tensor_size(operands[TENSOR_ATTENTION_KEY], -2)};
    return block;
}

/* With dropout the blocks run through the scores in row-major order, and so draw what PyTorch draws. */
static tensor_attention_block tensor_first_block(tensor_t *const *operands, tensor_attention_rule rule) {
    tensor_attention_block block = tensor_whole_block(operands, rule);
    const tensor_t *query = operands[TENSOR_ATTENTION_QUERY];
    if (block.keys == 0 || tensor_numel(query) == 0) return block;
    bool on_cpu = tensor_device_of(query) == TENSOR_CPU;
    int64_t room = (on_cpu ? TENSOR_BLOCK_SCORES_CPU : TENSOR_BLOCK_SCORES_DEVICE) / block.keys;
    int64_t most = room > TENSOR_BLOCK_LEAST_QUERIES ? room : TENSOR_BLOCK_LEAST_QUERIES;
    if (on_cpu && rule.is_causal && rule.dropout == 0 && most > TENSOR_BLOCK_CAUSAL_QUERIES)
        most = TENSOR_BLOCK_CAUSAL_QUERIES;
    for (int axis = block.space.count - 1; axis >= 0; axis--) {
        if (block.extent.at[axis] > most) block.extent.at[axis] = most;
        room /= block.extent.at[axis];
        most = room > 1 ? room : 1;
    }
    return block;
}

static bool tensor_next_block(tensor_attention_block *block) {
    for (int axis = block->space.count - 1; axis >= 0; axis--) {
        block->start.at[axis] += block->extent.at[axis];
        if (block->start.at[axis] < block->space.at[axis]) return true;
        block->start.at[axis] = 0;
    }
    return false;
}

/* The part that a block uses of something shaped as an operand is. The output is shaped as the query. */
static tensor_t *tensor_block_part(const tensor_attention_block *block, const tensor_t *t, int operand) {
    if (t == TENSOR_NONE) return TENSOR_NONE;
    int row_axis = block->space.count - 1;
    bool rows_are_keys = operand == TENSOR_ATTENTION_KEY || operand == TENSOR_ATTENTION_VALUE;
    for (int axis = 0; axis < block->space.count - rows_are_keys; axis++) {
        int64_t start = block->start.at[axis], extent = block->extent.at[axis];
        if (tensor_size(t, axis) > extent) t = tensor_slice(t, axis, start, start + extent, 1);
    }
    int64_t visible = block->start.at[row_axis] + block->extent.at[row_axis];
    if (block->rule.is_causal && operand != TENSOR_ATTENTION_QUERY && visible < block->keys)
        t = tensor_slice(t, rows_are_keys ? -2 : -1, 0, visible, 1);
    return tensor_same(t);
}

/* Only the keys from the block's first query on can lie in the future of any of its queries. */
static tensor_t *tensor_hide_future(tensor_t *scores, int64_t first_query) {
    tensor_t *recent = first_query ? tensor_slice(scores, -1, first_query, INT64_MAX, 1) : scores;
    tensor_dims corner = TENSOR_DIMS(tensor_size(recent, -2), tensor_size(recent, -1));
    tensor_t *future = tensor_triu_(tensor_ones(corner, TENSOR_BOOL | tensor_device_of(scores)), 1);
    return tensor_masked_fill_(recent, future, tensor_scalar(-INFINITY)) ? scores : NULL;
}

static tensor_t *tensor_block_scores(const tensor_attention_block *block, tensor_t *const *parts) {
    const tensor_t *query = parts[TENSOR_ATTENTION_QUERY], *mask = parts[TENSOR_ATTENTION_MASK];
    tensor_matrix_product product = {tensor_mul(query, tensor_scalar(block->rule.scale)),
                                     tensor_mT(parts[TENSOR_ATTENTION_KEY]),
                                     NULL,
                                     0,
                                     1,
                                     false};
    if (!tensor_all_valid(TENSOR_LIST(product.a, product.b)) || !mask) return NULL;
    if (mask != TENSOR_NONE && tensor_is_floating_point(mask)) {
        product.addend = tensor_type_as(mask, query);
        product.beta = 1;
        if (!tensor_all_valid(TENSOR_LIST(query, product.addend))) return NULL;
    }
    tensor_t *scores = tensor_widening_product(&product);
    if (mask != TENSOR_NONE && !product.addend)
        scores = tensor_masked_fill_(scores, tensor_logical_not(mask), tensor_scalar(-INFINITY));
    return block->rule.is_causal ? tensor_hide_future(scores, block->start.at[block->space.count - 1])
                                 : scores;
}

/* A row that is masked throughout gives zeros, where a softmax would give NaNs. */
static tensor_t *tensor_masked_softmax(tensor_t *scores) {
    tensor_t *is_blind = tensor_isneginf(tensor_amax(tensor_detach(scores), TENSOR_DIMS(-1), true));
    tensor_t *zero = tensor_scalar(0);
    if (!tensor_requires_grad(scores)) return tensor_masked_fill_(tensor_softmax(scores, -1), is_blind, zero);
    return tensor_masked_fill(tensor_softmax(tensor_masked_fill_(scores, is_blind, zero), -1), is_blind,
                              zero);
}

/* It draws for the keys that a causal block skips too, as PyTorch does. */
static tensor_t *tensor_drop_weights(const tensor_attention_block *block, const tensor_t *weights) {
    if (block->rule.dropout == 1) return tensor_mul(weights, tensor_scalar(0));
    tensor_dims shape = tensor_shape(weights);
    shape.at[block->space.count] = block->keys;
    tensor_t *kept = tensor_scalar(1 - block->rule.dropout);
    tensor_t *noise = tensor_bernoulli_with_(tensor_new_empty(weights, shape), kept, &block->random);
    return tensor_mul(weights, tensor_div_(tensor_narrow(noise, -1, 0, tensor_size(weights, -1)), kept));
}

static tensor_t *tensor_block_weights(const tensor_attention_block *block, tensor_t *const *parts) {
    tensor_t *scores = tensor_block_scores(block, parts);
    bool is_masked = parts[TENSOR_ATTENTION_MASK] != TENSOR_NONE && block->keys > 0;
    tensor_t *weights = is_masked ? tensor_masked_softmax(scores) : tensor_softmax(scores, -1);
    tensor_release(scores);
    return block->rule.dropout > 0 ? tensor_drop_weights(block, weights) : weights;
}

tensor_t *tensor_attention_weights(tensor_t *const *operands, tensor_attention_rule rule) {
    tensor_attention_block block = tensor_whole_block(operands, rule);
    return tensor_block_weights(&block, operands);
}

/* The blocks draw from a generator of their own, so that no other thread can draw between two of them. */
static bool tensor_resume_dropout(tensor_attention_block *block, const tensor_t *random_state) {
    if (block->rule.dropout == 0) return true;
    block->random.generator = tensor_generator_new();
    return tensor_generator_set_state(block->random.generator, random_state);
}

/* ---- Backward ---- */

static bool tensor_add_block_gradient(const tensor_attention_block *block, tensor_t *total, int operand,
                                      const tensor_t *gradient) {
    tensor_t *part = tensor_block_part(block, total, operand);
    return tensor_add_(part, tensor_sum_to_size(gradient, tensor_shape(part))) != NULL;
}

/* The parts are new tensors to autograd, which therefore stops at them, even where operands are the same. */
static bool tensor_block_gradients(const tensor_attention_block *block, const tensor_step *step,
                                   tensor_t *const *operands, tensor_t *const *totals) {
    tensor_t *parts[TENSOR_ATTENTION_OPERANDS], *wanted[TENSOR_ATTENTION_OPERANDS];
    tensor_list inputs = {0, wanted};
    for (int i = 0; i < TENSOR_ATTENTION_OPERANDS; i++) {
        parts[i] = tensor_block_part(block, operands[i], i);
        if (!step->needed[i] || i == TENSOR_ATTENTION_VALUE) continue;
        wanted[inputs.count++] = parts[i] = tensor_is_grad_enabled()
                                                ? tensor_view_as(parts[i], parts[i])
                                                : tensor_requires_grad_(tensor_detach(parts[i]), true);
    }
    tensor_backward_options options = {false, tensor_set_grad_enabled(true), false};
    tensor_t *weights = tensor_block_weights(block, parts);
    tensor_set_grad_enabled(options.create_graph);

    const tensor_t *grad = tensor_block_part(block, step->grad, TENSOR_ATTENTION_QUERY);
    if (step->needed[TENSOR_ATTENTION_VALUE] &&
        !tensor_add_block_gradient(block, totals[TENSOR_ATTENTION_VALUE], TENSOR_ATTENTION_VALUE,
                                   tensor_matmul(tensor_mT(weights), grad)))
        return false;
    if (inputs.count == 0) return true;

    tensor_t *grad_weights = tensor_matmul(grad, tensor_mT(parts[TENSOR_ATTENTION_VALUE]));
    tensor_t *found[TENSOR_ATTENTION_OPERANDS];
    if (!tensor_autograd_grad(TENSOR_LIST(weights), inputs, TENSOR_LIST(grad_weights), &options, found))
        return false;
    for (int i = 0, next = 0; i < TENSOR_ATTENTION_OPERANDS; i++)
        if (step->needed[i] && i != TENSOR_ATTENTION_VALUE &&
            !tensor_add_block_gradient(block, totals[i], i, found[next++]))
            return false;
    return true;
}

static tensor_t *tensor_attention_backward(const tensor_step *step, int input) {
    tensor_t *operands[TENSOR_ATTENTION_OPERANDS], *totals[TENSOR_ATTENTION_OPERANDS];
    for (int i = 0; i < TENSOR_ATTENTION_OPERANDS; i++) {
        operands[i] = tensor_saved(step, i);
        totals[i] = step->needed[i] ? tensor_new_zeros(step->grad, step->inputs[i].shape) : TENSOR_NONE;
        if (!operands[i] || !totals[i]) return NULL;
        /* Or the recomputed weights would record a history for an operand whose gradient nobody wants. */
        if (!tensor_is_grad_enabled() && operands[i] != TENSOR_NONE) operands[i] = tensor_detach(operands[i]);
        if (!operands[i]) return NULL;
    }
    tensor_attention_block block = tensor_first_block(operands, *(const tensor_attention_rule *)step->state);
    bool succeeded = tensor_resume_dropout(&block, tensor_saved(step, TENSOR_ATTENTION_RANDOM_STATE));
    for (bool remains = succeeded; remains; remains = succeeded && tensor_next_block(&block)) {
        tensor_scope scope = tensor_scope_begin();
        succeeded = tensor_block_gradients(&block, step, operands, totals);
        tensor_scope_end(scope);
    }
    if (!succeeded) return NULL;
    for (int i = 0; i < TENSOR_ATTENTION_OPERANDS; i++)
        if (step->needed[i]) step->results[i] = totals[i];
    return totals[input];
}

/* ---- Forward ---- */

static tensor_t *tensor_block_output(const tensor_attention_block *block, tensor_t *const *operands) {
    tensor_t *parts[TENSOR_ATTENTION_OPERANDS];
    for (int i = 0; i < TENSOR_ATTENTION_OPERANDS; i++)
        parts[i] = tensor_block_part(block, operands[i], i);
    tensor_matrix_product product = {
        tensor_block_weights(block, parts), parts[TENSOR_ATTENTION_VALUE], NULL, 0, 1, false};
    return tensor_all_valid(TENSOR_LIST(product.a, product.b)) ? tensor_widening_product(&product) : NULL;
}

static bool tensor_fill_by_blocks(tensor_t *output, tensor_attention_block *block,
                                  tensor_t *const *operands) {
    bool succeeded = true, was_enabled = tensor_set_grad_enabled(false);
    for (bool remains = true; remains; remains = succeeded && tensor_next_block(block)) {
        tensor_scope scope = tensor_scope_begin();
        tensor_t *part = tensor_block_part(block, output, TENSOR_ATTENTION_QUERY);
        succeeded = tensor_copy_(part, tensor_block_output(block, operands)) != NULL;
        tensor_scope_end(scope);
    }
    tensor_set_grad_enabled(was_enabled);
    return succeeded;
}

tensor_t *tensor_attend(tensor_t *const *operands, tensor_attention_rule rule) {
    tensor_attention_block block = tensor_first_block(operands, rule);
    if (tensor_dims_equal(&block.extent, &block.space)) return tensor_block_output(&block, operands);

    tensor_dims shape = block.space;
    shape.at[shape.count++] = tensor_size(operands[TENSOR_ATTENTION_VALUE], -1);
    tensor_t *output = tensor_new_empty(operands[TENSOR_ATTENTION_QUERY], shape);
    tensor_t *kept[TENSOR_ATTENTION_RANDOM_STATE + 1];
    memcpy(kept, operands, TENSOR_ATTENTION_OPERANDS * sizeof *kept);
    kept[TENSOR_ATTENTION_RANDOM_STATE] = rule.dropout > 0 ? tensor_get_rng_state() : TENSOR_NONE;
    if (!tensor_resume_dropout(&block, kept[TENSOR_ATTENTION_RANDOM_STATE]) ||
        !tensor_fill_by_blocks(output, &block, operands) ||
        (rule.dropout > 0 && !tensor_set_rng_state(tensor_generator_get_state(block.random.generator))))
        return NULL;
    tensor_list inputs = {TENSOR_ATTENTION_OPERANDS, operands}, saved = {TENSOR_COUNT_OF(kept), kept};
    return tensor_record(output, tensor_attention_backward, inputs, saved, TENSOR_STATE(rule));
}
