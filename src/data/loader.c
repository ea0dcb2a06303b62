/* The loader: its options, and its place in the run of epochs. */
#include "data/api/loader.h"

#include "autograd/api/mode.h"
#include "data/crew.h"
#include "ops/api/autocast.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/arguments.h"
#include "ops/side_stream.h"

#define TENSOR_MOST_WORKERS 256
#define TENSOR_MOST_PREFETCH 256
#define TENSOR_LARGEST_SEED 9007199254740992.0 /* 2^53, past which a double skips whole numbers */

typedef struct {
    tensor_object object;
    tensor_dataset *dataset; /* held, as is the sampler in the epoch's options */
    tensor_epoch epoch;
    tensor_crew *crew;
    bool has_seed;
    uint64_t seed;
    int64_t epoch_number, batch_number; /* of the next batch */
    bool has_begun;                     /* the epoch is filled in */
    tensor_t *order;                    /* held, or NULL: what the epoch's order points into */
} tensor_loader_body;

static void tensor_loader_destroy(tensor_counted *self) {
    tensor_loader_body *loader = (tensor_loader_body *)self;
    if (!loader->crew) return;
    tensor_crew_free(loader->crew);
    const tensor_loader_options *options = &loader->epoch.options;
    if (options->collate_destroy) options->collate_destroy(options->collate_user);
    tensor_drop(loader->order);
    tensor_drop(options->sampler);
    tensor_drop(loader->dataset);
}

static const tensor_kind tensor_loader_kind = {"loader", tensor_loader_destroy};

static tensor_loader_body *tensor_loader_body_of(const tensor_loader *loader) {
    return (tensor_loader_body *)tensor_object_of(loader, &tensor_loader_kind);
}

static bool tensor_check_loader_count(int count, int most, const char *name) {
    return TENSOR_REQUIRE(count >= 0 && count <= most, TENSOR_ERROR_ARGUMENT,
                          "%s must be from 0 to %d, not %d", name, most, count);
}

static bool tensor_settle_loader_options(tensor_loader_options *options, int64_t size) {
    double seed = tensor_given_or(options->seed, 0);
    if (!tensor_check_not_negative(options->batch_size, "batch_size") ||
        !tensor_check_loader_count(options->num_workers, TENSOR_MOST_WORKERS, "num_workers") ||
        !tensor_check_loader_count(options->prefetch_factor, TENSOR_MOST_PREFETCH, "prefetch_factor") ||
        !TENSOR_REQUIRE(seed >= 0 && seed <= TENSOR_LARGEST_SEED && seed == floor(seed),
                        TENSOR_ERROR_ARGUMENT, "the seed must be a whole number from 0 to 2^53, not %g",
                        seed) ||
        !TENSOR_REQUIRE(!options->shuffle || !options->sampler, TENSOR_ERROR_ARGUMENT,
                        "a sampler sets the order, so leave shuffle off"))
        return false;
    if (options->batch_size == 0) options->batch_size = 1;
    if (options->prefetch_factor == 0) options->prefetch_factor = 2;
    if (options->shuffle) options->sampler = tensor_sampler_random(size, NULL);
    return !options->shuffle || options->sampler;
}

static tensor_loader_body *tensor_make_loader(const tensor_dataset *dataset,
                                              const tensor_loader_options *given) {
    tensor_epoch epoch = TENSOR_ZEROED;
    tensor_loader_options *options = &epoch.options;
    if (given) *options = *given;
    epoch.dataset = tensor_dataset_body_of(dataset);
    if (!epoch.dataset || !tensor_settle_loader_options(options, epoch.dataset->length)) return NULL;
    epoch.samples = options->sampler ? tensor_sampler_length(options->sampler) : epoch.dataset->length;
    if (epoch.samples < 0) return NULL;
    epoch.batches = options->drop_last ? epoch.samples / options->batch_size
                                       : tensor_divide_up(epoch.samples, options->batch_size);

    tensor_loader_body *loader = (tensor_loader_body *)tensor_object_new(&tensor_loader_kind, sizeof *loader);
    if (!loader) return NULL;
    loader->epoch = epoch;
    loader->crew = tensor_crew_new(&loader->epoch);
    if (!loader->crew) return NULL;
    loader->dataset = (tensor_dataset *)tensor_hold(dataset);
    loader->epoch.options.sampler = (tensor_sampler *)tensor_hold(options->sampler);
    loader->has_seed = options->seed.given;
    if (loader->has_seed) loader->seed = (uint64_t)options->seed.value;
    return loader;
}

tensor_loader *tensor_loader_new(tensor_dataset *dataset, const tensor_loader_options *options) {
    return TENSOR_CALL_AS(tensor_loader, tensor_first_handle(tensor_make_loader(dataset, options)));
}

int64_t tensor_loader_length(const tensor_loader *loader) {
    return TENSOR_CALL_INT(tensor_loader_body_of(loader) ? tensor_loader_body_of(loader)->epoch.batches : -1);
}

/* ---- Epochs ---- */

/* The draw that PyTorch's loader makes at this point. */
static bool tensor_draw_loader_seed(tensor_loader_body *loader) {
    const tensor_t *seed = tensor_random_unbounded_(tensor_empty(TENSOR_NO_DIMS, TENSOR_INT64 | TENSOR_CPU));
    if (!seed) return false;
    loader->seed = (uint64_t)tensor_item_int(seed);
    loader->has_seed = true;
    return true;
}

static tensor_t *tensor_draw_order(const tensor_loader_body *loader) {
    tensor_side_stream stream;
    tensor_rekey_side_stream(&stream, 0);
    tensor_side_stream *before = tensor_use_side_stream(&stream);
    tensor_manual_seed(loader->seed + (uint64_t)loader->epoch_number);
    tensor_t *order = tensor_sampler_indices(loader->epoch.options.sampler, loader->epoch_number);
    tensor_use_side_stream(before);
    return tensor_wrap_sample_indices(order, loader->epoch.dataset->length);
}

static bool tensor_begin_epoch(tensor_loader_body *loader) {
    tensor_epoch *epoch = &loader->epoch;
    if (!loader->has_seed && !tensor_draw_loader_seed(loader)) return false;
    if (epoch->options.sampler) {
        loader->order = (tensor_t *)tensor_hold(tensor_draw_order(loader));
        if (!loader->order) return false;
        epoch->order = tensor_indices_in(loader->order);
    }
    epoch->key = tensor_derive_key(tensor_derive_key(loader->seed, 0), (uint64_t)loader->epoch_number);
    epoch->grad_enabled = tensor_is_grad_enabled();
    epoch->autocast = tensor_get_autocast();
    loader->has_begun = true;
    return true;
}

static void tensor_move_loader(tensor_loader_body *loader, int64_t epoch, int64_t batch) {
    tensor_crew_rest(loader->crew);
    tensor_drop(loader->order);
    loader->order = NULL;
    loader->has_begun = false;
    loader->epoch_number = epoch;
    loader->batch_number = batch;
}

static void tensor_end_epoch(tensor_loader_body *loader) {
    tensor_move_loader(loader, loader->epoch_number == INT64_MAX ? 0 : loader->epoch_number + 1, 0);
}

static int tensor_advance_loader(tensor_loader_body *loader, tensor_dict **batch) {
    if (loader->batch_number == loader->epoch.batches) {
        tensor_end_epoch(loader);
        return 0;
    }
    if (!loader->has_begun && !tensor_begin_epoch(loader)) {
        loader->batch_number = loader->epoch.batches; /* so that a loop which skips errors ends */
        return -1;
    }
    int64_t number = loader->batch_number++;
    tensor_outcome outcome;
    tensor_crew_take(loader->crew, number, &outcome);
    *batch = tensor_accept_batch(&loader->epoch, number, &outcome);
    return *batch ? 1 : -1;
}

int tensor_loader_next(tensor_loader *loader, tensor_dict **batch) {
    tensor_enter(__func__);
    tensor_loader_body *body = tensor_loader_body_of(loader);
    tensor_dict *made = NULL;
    bool is_valid = body && TENSOR_REQUIRE(batch, TENSOR_ERROR_ARGUMENT, "the place for the batch is NULL");
    int result = is_valid ? tensor_advance_loader(body, &made) : -1;
    tensor_leave(made);
    if (batch) *batch = made;
    return result;
}

bool tensor_loader_reset(tensor_loader *loader) {
    tensor_enter(__func__);
    tensor_loader_body *body = tensor_loader_body_of(loader);
    if (body && body->batch_number > 0) tensor_end_epoch(body);
    return tensor_leave_bool(body != NULL);
}

bool tensor_loader_seek(tensor_loader *loader, int64_t epoch, int64_t batch) {
    tensor_enter(__func__);
    tensor_loader_body *body = tensor_loader_body_of(loader);
    bool is_valid = body && tensor_check_not_negative(epoch, "the epoch") &&
                    TENSOR_REQUIRE(batch >= 0 && batch <= body->epoch.batches, TENSOR_ERROR_INDEX,
                                   "batch %" PRId64 " is out of range for an epoch of %" PRId64, batch,
                                   body->epoch.batches);
    if (is_valid) tensor_move_loader(body, epoch, batch);
    return tensor_leave_bool(is_valid);
}
