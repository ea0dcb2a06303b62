/* Generators: seeding them, and their state as a tensor. */
#include "base/bytes.h"
#include "core/capture.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/random.h"
#include "ops/side_stream.h"

#define TENSOR_FIRST_SEED UINT64_C(67280421310721) /* that of torch.Generator() */

/* Where PyTorch's state tensor keeps each field, in bytes. All are little-endian. */
enum {
    TENSOR_RNG_SEED = 0,
    TENSOR_RNG_LEFT = 8, /* words not yet used, plus one */
    TENSOR_RNG_IS_SEEDED = 12,
    TENSOR_RNG_USED = 16,
    TENSOR_RNG_WORDS = 24,    /* 8 bytes each */
    TENSOR_RNG_OFFSET = 5016, /* ours, in a field that PyTorch leaves 0 and ignores */
    TENSOR_RNG_SPARE = 5024,
    TENSOR_RNG_HAS_SPARE = 5040,
    TENSOR_RNG_BYTES = 5056
};

typedef struct {
    tensor_object object;
    tensor_random_state state;
} tensor_generator_body;

static const tensor_kind tensor_generator_kind = {"generator", NULL};

static void tensor_seed_state(tensor_random_state *state, uint64_t seed) {
    tensor_lock(TENSOR_LOCK_RANDOM);
    state->seed = seed;
    state->offset = 0;
    state->has_spare = false;
    state->used = TENSOR_TWISTER_WORDS;
    state->words[0] = (uint32_t)seed;
    for (uint32_t i = 1; i < TENSOR_TWISTER_WORDS; i++)
        state->words[i] = 1812433253u * (state->words[i - 1] ^ state->words[i - 1] >> 30) + i;
    tensor_unlock(TENSOR_LOCK_RANDOM);
}

static TENSOR_THREAD_LOCAL tensor_side_stream *tensor_current_side_stream;

tensor_side_stream *tensor_use_side_stream(tensor_side_stream *stream) {
    tensor_side_stream *before = tensor_current_side_stream;
    tensor_current_side_stream = stream;
    return before;
}

/* PyTorch's seeding keeps only 32 bits, too few to give each sample of each epoch a stream of its own. */
static tensor_random_state *tensor_open_side_stream(tensor_side_stream *stream) {
    tensor_random_state *state = &stream->state;
    if (stream->is_open) return state;
    stream->is_open = true;
    state->seed = stream->key;
    state->offset = 0;
    state->has_spare = false;
    state->used = TENSOR_TWISTER_WORDS;
    for (uint64_t i = 0; i < TENSOR_TWISTER_WORDS; i++)
        state->words[i] = (uint32_t)tensor_derive_key(stream->key, i);
    return state;
}

static tensor_random_state *tensor_default_random_state(void) {
    static tensor_random_state state;
    static bool is_seeded;
    if (tensor_current_side_stream) return tensor_open_side_stream(tensor_current_side_stream);
    if (TENSOR_ATOMIC_LOAD(&is_seeded)) return &state;
    tensor_lock(TENSOR_LOCK_SETUP);
    if (!is_seeded) tensor_seed_state(&state, TENSOR_FIRST_SEED);
    TENSOR_ATOMIC_STORE(&is_seeded, true);
    tensor_unlock(TENSOR_LOCK_SETUP);
    return &state;
}

static tensor_random_state *tensor_random_state_of(const tensor_generator *generator) {
    tensor_generator_body *body =
        (tensor_generator_body *)tensor_object_of(generator, &tensor_generator_kind);
    return body ? &body->state : NULL;
}

tensor_random_state *tensor_random_state_for(const tensor_random_options *random) {
    if (!random || !random->generator) return tensor_default_random_state();
    tensor_random_state *state = tensor_random_state_of(random->generator);
    return state && tensor_capture_hold(random->generator) ? state : NULL;
}

static tensor_generator *tensor_reseed(tensor_generator *generator, uint64_t seed) {
    tensor_random_state *state = tensor_random_state_of(generator);
    if (state) tensor_seed_state(state, seed);
    return state ? generator : NULL;
}

static tensor_generator *tensor_make_generator(void) {
    void *body = tensor_object_new(&tensor_generator_kind, sizeof(tensor_generator_body));
    return tensor_reseed((tensor_generator *)tensor_first_handle(body), TENSOR_FIRST_SEED);
}

tensor_generator *tensor_generator_new(void) {
    return TENSOR_CALL_AS(tensor_generator, tensor_make_generator());
}

tensor_generator *tensor_generator_manual_seed(tensor_generator *generator, uint64_t seed) {
    return TENSOR_CALL_AS(tensor_generator, tensor_reseed(generator, seed));
}

void tensor_manual_seed(uint64_t seed) {
    tensor_seed_state(tensor_default_random_state(), seed);
}

static uint64_t tensor_seed_of(const tensor_random_state *state) {
    if (!state) return UINT64_MAX;
    tensor_lock(TENSOR_LOCK_RANDOM);
    uint64_t seed = state->seed;
    tensor_unlock(TENSOR_LOCK_RANDOM);
    return seed;
}

uint64_t tensor_generator_initial_seed(const tensor_generator *generator) {
    return (uint64_t)TENSOR_CALL_INT((int64_t)tensor_seed_of(tensor_random_state_of(generator)));
}

uint64_t tensor_initial_seed(void) {
    return tensor_seed_of(tensor_default_random_state());
}

/* ---- State as a tensor ---- */

static tensor_t *tensor_export_state(const tensor_random_state *state) {
    if (!state) return NULL;
    uint8_t bytes[TENSOR_RNG_BYTES] = {0};
    uint64_t spare = 0;
    tensor_lock(TENSOR_LOCK_RANDOM);
    if (state->has_spare) memcpy(&spare, &state->spare, sizeof spare);
    tensor_store_little(bytes + TENSOR_RNG_SEED, 8, state->seed);
    tensor_store_little(bytes + TENSOR_RNG_LEFT, 4, (uint64_t)(TENSOR_TWISTER_WORDS + 1 - state->used));
    tensor_store_little(bytes + TENSOR_RNG_IS_SEEDED, 4, 1);
    tensor_store_little(bytes + TENSOR_RNG_USED, 8, (uint64_t)(state->used % TENSOR_TWISTER_WORDS));
    for (size_t i = 0; i < TENSOR_TWISTER_WORDS; i++)
        tensor_store_little(bytes + TENSOR_RNG_WORDS + 8 * i, 8, state->words[i]);
    tensor_store_little(bytes + TENSOR_RNG_OFFSET, 8, state->offset);
    tensor_store_little(bytes + TENSOR_RNG_SPARE, 8, spare);
    tensor_store_little(bytes + TENSOR_RNG_HAS_SPARE, 4, state->has_spare);
    tensor_unlock(TENSOR_LOCK_RANDOM);
    return tensor_from_data(bytes, TENSOR_DIMS(TENSOR_RNG_BYTES), TENSOR_UINT8 | TENSOR_CPU);
}

static bool tensor_import_state(tensor_random_state *state, const tensor_t *t) {
    if (!state || !tensor_valid(t)) return false;
    if (tensor_array_of(t)->dtype != TENSOR_UINT8)
        return TENSOR_REFUSE(TENSOR_ERROR_DTYPE, "a generator's state is uint8, not %s",
                             tensor_dtype_text(t));
    if (tensor_body_of(t)->numel != TENSOR_RNG_BYTES)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "a generator's state has shape [%d], not %s",
                             TENSOR_RNG_BYTES, tensor_shape_text(t));
    uint8_t bytes[TENSOR_RNG_BYTES];
    if (!tensor_read(t, bytes, sizeof bytes, TENSOR_UINT8)) return false;
    uint64_t left = tensor_load_little(bytes + TENSOR_RNG_LEFT, 4);
    if (left < 1 || left > TENSOR_TWISTER_WORDS || tensor_load_little(bytes + TENSOR_RNG_IS_SEEDED, 4) != 1)
        return TENSOR_REFUSE(TENSOR_ERROR_FORMAT, "these bytes are not the state of a generator");

    uint64_t spare = tensor_load_little(bytes + TENSOR_RNG_SPARE, 8);
    tensor_lock(TENSOR_LOCK_RANDOM);
    state->seed = tensor_load_little(bytes + TENSOR_RNG_SEED, 8);
    state->used = TENSOR_TWISTER_WORDS + 1 - (int)left;
    for (size_t i = 0; i < TENSOR_TWISTER_WORDS; i++)
        state->words[i] = (uint32_t)tensor_load_little(bytes + TENSOR_RNG_WORDS + 8 * i, 4);
    state->offset = tensor_load_little(bytes + TENSOR_RNG_OFFSET, 8);
    memcpy(&state->spare, &spare, sizeof spare);
    state->has_spare = tensor_load_little(bytes + TENSOR_RNG_HAS_SPARE, 4) != 0;
    tensor_unlock(TENSOR_LOCK_RANDOM);
    return true;
}

tensor_t *tensor_generator_get_state(const tensor_generator *generator) {
    return TENSOR_CALL(tensor_export_state(tensor_random_state_of(generator)));
}

bool tensor_generator_set_state(tensor_generator *generator, const tensor_t *state) {
    return TENSOR_CALL_BOOL(tensor_import_state(tensor_random_state_of(generator), state));
}

tensor_t *tensor_get_rng_state(void) {
    return TENSOR_CALL(tensor_export_state(tensor_default_random_state()));
}

bool tensor_set_rng_state(const tensor_t *state) {
    return TENSOR_CALL_BOOL(tensor_import_state(tensor_default_random_state(), state));
}
