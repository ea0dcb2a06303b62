/* Samplers. Each draws as PyTorch's does, so that a seed gives the same indices. */
#include "data/api/sampler.h"

#include "autograd/api/mode.h"
#include "data/samples.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/index.h"
#include "ops/api/random.h"

typedef struct tensor_sampler_body tensor_sampler_body;
/* Gives a new int64 vector on the CPU. */
typedef tensor_t *tensor_order_fn(const tensor_sampler_body *sampler, int64_t epoch);

/* Past `length`, each sort of sampler uses the fields that it needs. */
struct tensor_sampler_body {
    tensor_object object;
    tensor_order_fn *order;
    int64_t length, size;
    tensor_t *values; /* held: indices or weights */
    bool replacement;
    int replicas, rank;
    tensor_distributed_sampler_options distributed;
    tensor_sampler_fn *callback;
    void *user;
    tensor_destroy_fn *destroy;
};

static void tensor_sampler_destroy(tensor_counted *self) {
    tensor_sampler_body *sampler = (tensor_sampler_body *)self;
    if (sampler->destroy) sampler->destroy(sampler->user);
    tensor_drop(sampler->values);
}

static const tensor_kind tensor_sampler_kind = {"sampler", tensor_sampler_destroy};

/* `values` may be NULL. */
static tensor_sampler_body *tensor_blank_sampler(tensor_order_fn *order, int64_t length,
                                                 const tensor_t *values) {
    if (!tensor_check_not_negative(length, "the number of samples")) return NULL;
    tensor_sampler_body *sampler =
        (tensor_sampler_body *)tensor_object_new(&tensor_sampler_kind, sizeof *sampler);
    if (!sampler) return NULL;
    sampler->order = order;
    sampler->length = length;
    sampler->values = (tensor_t *)tensor_hold(values);
    return sampler;
}

#define TENSOR_CALL_SAMPLER(body) TENSOR_CALL_AS(tensor_sampler, tensor_first_handle(body))

int64_t tensor_sampler_length(const tensor_sampler *sampler) {
    tensor_enter(__func__);
    const tensor_sampler_body *body = (tensor_sampler_body *)tensor_object_of(sampler, &tensor_sampler_kind);
    return tensor_leave_int(body ? body->length : -1);
}

tensor_t *tensor_sampler_indices(const tensor_sampler *sampler, int64_t epoch) {
    tensor_enter(__func__);
    const tensor_sampler_body *body = (tensor_sampler_body *)tensor_object_of(sampler, &tensor_sampler_kind);
    bool is_valid = body && tensor_check_not_negative(epoch, "the epoch");
    return (tensor_t *)tensor_leave(is_valid ? body->order(body, epoch) : NULL);
}

/* ---- The user's own ---- */

static tensor_t *tensor_order_by_callback(const tensor_sampler_body *sampler, int64_t epoch) {
    tensor_callback callback = tensor_callback_begin();
    const tensor_t *given = sampler->callback(epoch, sampler->user);
    tensor_t *indices = tensor_index_vector((tensor_t *)tensor_callback_end(callback, given, "the sampler"));
    if (!indices || tensor_numel(indices) == sampler->length) return indices;
    return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the sampler gave %" PRId64 " indices, but its length is %" PRId64,
                       tensor_numel(indices), sampler->length);
}

static tensor_sampler_body *tensor_callback_sampler(int64_t length, tensor_sampler_fn *callback, void *user,
                                                    tensor_destroy_fn *destroy) {
    if (!TENSOR_REQUIRE(callback, TENSOR_ERROR_ARGUMENT, "the function is NULL")) return NULL;
    tensor_sampler_body *sampler = tensor_blank_sampler(tensor_order_by_callback, length, NULL);
    if (!sampler) return NULL;
    sampler->callback = callback;
    sampler->user = user;
    sampler->destroy = destroy;
    return sampler;
}

tensor_sampler *tensor_sampler_new(int64_t length, tensor_sampler_fn *indices, void *user,
                                   tensor_destroy_fn *destroy) {
    return TENSOR_CALL_SAMPLER(tensor_callback_sampler(length, indices, user, destroy));
}

/* ---- Sequential and random ---- */

static tensor_t *tensor_order_in_sequence(const tensor_sampler_body *sampler, int64_t epoch) {
    (void)epoch;
    return tensor_arange_int(0, sampler->length, 1, TENSOR_CPU);
}

tensor_sampler *tensor_sampler_sequential(int64_t size) {
    return TENSOR_CALL_SAMPLER(tensor_blank_sampler(tensor_order_in_sequence, size, NULL));
}

static tensor_t *tensor_order_at_random(const tensor_sampler_body *sampler, int64_t epoch) {
    (void)epoch;
    int64_t length = sampler->length, size = sampler->size;
    if (sampler->replacement && length > 0) return tensor_randint(0, size, TENSOR_DIMS(length), TENSOR_CPU);
    if (length == size) return tensor_randperm(size, TENSOR_CPU);
    tensor_t *order = tensor_empty(TENSOR_DIMS(length), TENSOR_INT64 | TENSOR_CPU);
    for (int64_t start = 0; order && start < length; start += size) {
        tensor_t *pass = tensor_randperm(size, TENSOR_CPU);
        if (!pass) return NULL;
        memcpy(tensor_indices_in(order) + start, tensor_indices_in(pass),
               (size_t)tensor_lesser(size, length - start) * sizeof(int64_t));
        tensor_release(pass);
    }
    return order;
}

static tensor_sampler_body *tensor_random_sampler(int64_t size,
                                                  const tensor_random_sampler_options *options) {
    int64_t length = options && options->num_samples != 0 ? options->num_samples : size;
    if (!tensor_check_not_negative(size, "the size") ||
        !TENSOR_REQUIRE(size > 0 || length == 0, TENSOR_ERROR_ARGUMENT, "cannot draw from an empty dataset"))
        return NULL;
    tensor_sampler_body *sampler = tensor_blank_sampler(tensor_order_at_random, length, NULL);
    if (!sampler) return NULL;
    sampler->size = size;
    sampler->replacement = options && options->replacement;
    return sampler;
}

tensor_sampler *tensor_sampler_random(int64_t size, const tensor_random_sampler_options *options) {
    return TENSOR_CALL_SAMPLER(tensor_random_sampler(size, options));
}

static tensor_t *tensor_order_subset(const tensor_sampler_body *sampler, int64_t epoch) {
    (void)epoch;
    return tensor_index_select(sampler->values, 0, tensor_randperm(sampler->length, TENSOR_CPU));
}

static tensor_sampler_body *tensor_subset_sampler(const tensor_t *picks) {
    return picks ? tensor_blank_sampler(tensor_order_subset, tensor_numel(picks), picks) : NULL;
}

tensor_sampler *tensor_sampler_subset_random(const tensor_t *indices) {
    return TENSOR_CALL_SAMPLER(tensor_subset_sampler(tensor_index_vector(indices)));
}

/* ---- Weighted ---- */

static tensor_t *tensor_order_by_weight(const tensor_sampler_body *sampler, int64_t epoch) {
    (void)epoch;
    return tensor_multinomial(sampler->values, sampler->length, sampler->replacement);
}

static tensor_sampler_body *tensor_weighted_sampler(const tensor_t *weights, int64_t count,
                                                    bool replacement) {
    if (!tensor_valid(weights) ||
        !TENSOR_REQUIRE(tensor_dim(weights) == 1, TENSOR_ERROR_SHAPE,
                        "the weights must be a vector, but have shape %s", tensor_shape_text(weights)))
        return NULL;
    tensor_t *own = tensor_clone(tensor_to(tensor_detach(weights), TENSOR_FLOAT64 | TENSOR_CPU));
    /* A trial draw finds bad weights now, and not when an epoch begins. */
    tensor_random_options aside = {tensor_generator_new()};
    int64_t trials = replacement ? tensor_lesser(count, 1) : count;
    if (!aside.generator || !tensor_multinomial_with(own, trials, replacement, &aside)) return NULL;
    tensor_sampler_body *sampler = tensor_blank_sampler(tensor_order_by_weight, count, own);
    if (sampler) sampler->replacement = replacement;
    return sampler;
}

tensor_sampler *tensor_sampler_weighted(const tensor_t *weights, int64_t count, bool replacement) {
    return TENSOR_CALL_SAMPLER(tensor_weighted_sampler(weights, count, replacement));
}

/* ---- Distributed ---- */

/* The ranks take turns at one order, which starts over if it runs out. */
static tensor_t *tensor_order_for_rank(const tensor_sampler_body *sampler, int64_t epoch) {
    tensor_t *turns = tensor_empty(TENSOR_DIMS(sampler->length), TENSOR_INT64 | TENSOR_CPU);
    for (int64_t i = 0; turns && i < sampler->length; i++)
        tensor_indices_in(turns)[i] = (sampler->rank + i * sampler->replicas) % sampler->size;
    if (sampler->distributed.no_shuffle) return turns;
    tensor_random_options shared = {
        tensor_generator_manual_seed(tensor_generator_new(), sampler->distributed.seed + (uint64_t)epoch)};
    if (!shared.generator) return NULL;
    return tensor_index_select(tensor_randperm_with(sampler->size, TENSOR_CPU, &shared), 0, turns);
}

static tensor_sampler_body *tensor_distributed_sampler(int64_t size, int replicas, int rank,
                                                       const tensor_distributed_sampler_options *options) {
    if (!tensor_check_not_negative(size, "the size") ||
        !TENSOR_REQUIRE(rank >= 0 && rank < replicas, TENSOR_ERROR_ARGUMENT,
                        "there is no rank %d among %d replicas", rank, replicas))
        return NULL;
    int64_t length = options && options->drop_last ? size / replicas : tensor_divide_up(size, replicas);
    tensor_sampler_body *sampler = tensor_blank_sampler(tensor_order_for_rank, length, NULL);
    if (!sampler) return NULL;
    sampler->size = size;
    sampler->replicas = replicas;
    sampler->rank = rank;
    if (options) sampler->distributed = *options;
    return sampler;
}

tensor_sampler *tensor_sampler_distributed(int64_t size, int num_replicas, int rank,
                                           const tensor_distributed_sampler_options *options) {
    return TENSOR_CALL_SAMPLER(tensor_distributed_sampler(size, num_replicas, rank, options));
}
