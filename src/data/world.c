/* Joining and leaving the world of processes, and keeping them in step. */
#include "data/world.h"
#include "base/api/runtime.h"

#ifdef TENSOR_MPI

static struct {
    bool is_open, owns_mpi;
    MPI_Comm communicator; /* a duplicate, so that no message meets one of the program's own */
    int rank, size, local_rank;
    int threads_before;
    const char *call;
} tensor_world;

bool tensor_world_refuse(tensor_status status, const char *format, ...) {
    char message[1024];
    int start = snprintf(message, sizeof message, "%s: ", tensor_world.call);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message + start, sizeof message - (size_t)start, format, arguments);
    va_end(arguments);
    tensor_fail(status, message);
    return false;
}

bool tensor_mpi_succeeded(int code) {
    if (code == MPI_SUCCESS) return true;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, cause, &length);
    return tensor_world_refuse(TENSOR_ERROR_IO, "MPI failed: %s", cause);
}

static bool tensor_mpi_has_not_ended(void) {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    return !has_ended || tensor_world_refuse(TENSOR_ERROR_ARGUMENT, "MPI was finalized, and cannot restart");
}

bool tensor_world_enter(const char *name) {
    tensor_world.call = name;
    return tensor_mpi_has_not_ended() &&
           (tensor_world.is_open ||
            tensor_world_refuse(TENSOR_ERROR_ARGUMENT, "call tensor_distributed_init first"));
}

MPI_Comm tensor_world_communicator(void) {
    return tensor_world.communicator;
}

/* ---- Keeping in step ---- */

/* FNV-1a, over the terminator too. */
void tensor_intent_add(tensor_intent *intent, const char *detail) {
    do
        intent->hash = (intent->hash ^ (unsigned char)*detail) * UINT64_C(0x100000001b3);
    while (*detail++);
}

typedef struct {
    int64_t hash;
    char text[400];
} tensor_claim;

static tensor_claim tensor_claim_of(const tensor_intent *intent) {
    tensor_claim claim = TENSOR_ZEROED;
    tensor_intent whole = TENSOR_ZEROED;
    if (intent) {
        whole = *intent;
        (void)snprintf(claim.text, sizeof claim.text, "calls %s%s%s", tensor_world.call,
                       *intent->text ? " " : "", intent->text);
    } else {
        (void)snprintf(claim.text, sizeof claim.text, "has failed (%.380s)",
                       tensor_error() ? tensor_error() : "");
    }
    tensor_intent_add(&whole, claim.text);
    claim.hash = (int64_t)(whole.hash >> 1);
    return claim;
}

/* Where all make the same claim, that takes one small message and *dissenter is 0. Otherwise it is the first
 * rank that differs from rank 0, and `sides` has the claims of those two. */
static bool tensor_compare_claims(tensor_claim mine, int *dissenter, tensor_claim sides[2]) {
    MPI_Comm world = tensor_world.communicator;
    int64_t extremes[2] = {mine.hash, -mine.hash};
    *dissenter = 0;
    if (!tensor_mpi_succeeded(MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT64_T, MPI_MAX, world)))
        return false;
    if (extremes[0] == -extremes[1]) return true;

    sides[0] = sides[1] = mine;
    if (!tensor_mpi_succeeded(MPI_Bcast(&sides[0], (int)sizeof mine, MPI_BYTE, 0, world))) return false;
    *dissenter = mine.hash == sides[0].hash ? INT_MAX : tensor_world.rank;
    return tensor_mpi_succeeded(MPI_Allreduce(MPI_IN_PLACE, dissenter, 1, MPI_INT, MPI_MIN, world)) &&
           tensor_mpi_succeeded(MPI_Bcast(&sides[1], (int)sizeof mine, MPI_BYTE, *dissenter, world));
}

bool tensor_world_agrees(const tensor_intent *intent) {
    int dissenter = 0;
    tensor_claim sides[2];
    if (!tensor_compare_claims(tensor_claim_of(intent), &dissenter, sides) || !intent) return false;
    if (dissenter == 0) return true;
    bool sound_alike = strcmp(sides[0].text, sides[1].text) == 0;
    return tensor_world_refuse(TENSOR_ERROR_ARGUMENT, "rank 0 %s, but rank %d %s", sides[0].text, dissenter,
                               sound_alike ? "has other names, shapes, dtypes or devices" : sides[1].text);
}

bool tensor_distributed_barrier(void) {
    tensor_intent intent = TENSOR_ZEROED;
    return tensor_world_enter(__func__) && tensor_world_agrees(&intent);
}

/* ---- Joining and leaving ---- */

#if defined(__linux__) && defined(__GNUC__)
/* Under another name, because only _GNU_SOURCE shows the real declaration. */
extern int tensor_libc_allowed_cores(int process, size_t bytes, void *mask) __asm__("sched_getaffinity");
#endif

/* The most processes on any core that this one may use. mpirun binds them to cores, to sockets or not at all.
 */
static bool tensor_count_core_sharers(MPI_Comm machine, int *sharers) {
    enum { tensor_word_bits = CHAR_BIT * sizeof(long), tensor_mask_words = 128 };
    unsigned long mask[tensor_mask_words];
    memset(mask, 0xff, sizeof mask);
#if defined(__linux__) && defined(__GNUC__)
    (void)tensor_libc_allowed_cores(0, sizeof mask, mask);
#endif
    int users[tensor_mask_words * tensor_word_bits];
    int cores = (int)TENSOR_COUNT_OF(users);
    for (int core = 0; core < cores; core++)
        users[core] = (int)(mask[core / tensor_word_bits] >> core % tensor_word_bits & 1);
    if (!tensor_mpi_succeeded(MPI_Allreduce(MPI_IN_PLACE, users, cores, MPI_INT, MPI_SUM, machine)))
        return false;
    for (int core = 0; core < cores; core++)
        if (mask[core / tensor_word_bits] >> core % tensor_word_bits & 1)
            *sharers = (int)tensor_greater(*sharers, users[core]);
    return true;
}

static bool tensor_share_machine(void) {
    MPI_Comm machine = MPI_COMM_NULL;
    if (!tensor_mpi_succeeded(
            MPI_Comm_split_type(tensor_world.communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine)))
        return false;
    int sharers = 1;
    bool is_known = tensor_mpi_succeeded(MPI_Comm_rank(machine, &tensor_world.local_rank)) &&
                    tensor_count_core_sharers(machine, &sharers);
    MPI_Comm_free(&machine);
    tensor_world.threads_before = tensor_get_num_threads();
    return is_known &&
           (getenv("TENSOR_NUM_THREADS") ||
            tensor_set_num_threads((int)tensor_greater(1, tensor_world.threads_before / sharers)));
}

bool tensor_distributed_init(void) {
    tensor_world.call = __func__;
    if (!tensor_mpi_has_not_ended()) return false;
    if (tensor_world.is_open) return true;
    int has_started = 0;
    MPI_Initialized(&has_started);
    if (!has_started) {
        int granted = 0;
        if (!tensor_mpi_succeeded(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted))) return false;
        tensor_world.owns_mpi = true;
    }
    MPI_Comm *world = &tensor_world.communicator;
    tensor_world.is_open = tensor_mpi_succeeded(MPI_Comm_dup(MPI_COMM_WORLD, world)) &&
                           tensor_mpi_succeeded(MPI_Comm_set_errhandler(*world, MPI_ERRORS_RETURN)) &&
                           tensor_mpi_succeeded(MPI_Comm_rank(*world, &tensor_world.rank)) &&
                           tensor_mpi_succeeded(MPI_Comm_size(*world, &tensor_world.size)) &&
                           tensor_share_machine();
    return tensor_world.is_open;
}

bool tensor_distributed_finalize(void) {
    if (!tensor_world.is_open) return true;
    bool is_running = tensor_world_enter(__func__);
    tensor_world.is_open = false;
    if (!is_running) return false;

    /* Each round answers one call of those that are still at work, and makes it fail. */
    tensor_intent intent = TENSOR_ZEROED;
    tensor_claim sides[2];
    for (int dissenter = 1; dissenter != 0;)
        if (!tensor_compare_claims(tensor_claim_of(&intent), &dissenter, sides)) return false;

    bool is_clean = tensor_set_num_threads(tensor_world.threads_before);
#ifdef TENSOR_NCCL
    is_clean = tensor_nccl_close() && is_clean;
#endif
    return tensor_mpi_succeeded(MPI_Comm_free(&tensor_world.communicator)) &&
           (!tensor_world.owns_mpi || tensor_mpi_succeeded(MPI_Finalize())) && is_clean;
}

bool tensor_distributed_is_initialized(void) {
    return tensor_world.is_open;
}

/* Any thread may ask, so this leaves the name of the call in progress alone. */
static int tensor_world_answer(int answer, const char *call) {
    if (tensor_world.is_open) return answer;
    char message[128];
    (void)snprintf(message, sizeof message, "%s: call tensor_distributed_init first", call);
    tensor_fail(TENSOR_ERROR_ARGUMENT, message);
    return -1;
}

int tensor_distributed_get_rank(void) {
    return tensor_world_answer(tensor_world.rank, __func__);
}

int tensor_distributed_get_world_size(void) {
    return tensor_world_answer(tensor_world.size, __func__);
}

int tensor_distributed_get_node_local_rank(void) {
    return tensor_world_answer(tensor_world.local_rank, __func__);
}

#endif
