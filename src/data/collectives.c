/* The collective calls on tensors and modules. Each checks all that it can alone, has the world agree, and
 * only then moves data. */
#include "autograd/api/mode.h"
#include "core/api/cuda.h"
#include "core/body.h"
#include "data/world.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"

#ifdef TENSOR_MPI

static bool tensor_check_exchangeable(tensor_t *t) {
    if (tensor_dim(t) < 0 || !t) return false; /* in this order, as the first raises */
    if (tensor_device_of(t) != TENSOR_CPU) {
        if (tensor_cuda_is_capturing())
            return tensor_world_refuse(TENSOR_ERROR_DEVICE, "it cannot be captured in a graph");
#ifdef TENSOR_NCCL
        if (!tensor_nccl_claim(tensor_device_of(t))) return false;
#endif
    }
    if (tensor_body_of(t)->storage->is_read_only)
        return tensor_world_refuse(TENSOR_ERROR_ARGUMENT,
                                   "the tensor's memory is read-only: pass a tensor_clone");
    if (tensor_is_contiguous(t)) return true;
    /* A copy onto itself moves nothing, but refuses a layout that overlaps. Autograd does not see the alias.
     */
    tensor_t *alias = tensor_from_blob(tensor_data_ptr(t), tensor_shape(t), tensor_strides(t),
                                       tensor_options_of(t), NULL, NULL);
    return tensor_copy_(alias, alias) != NULL;
}

static bool tensor_check_source(int source) {
    int size = tensor_distributed_get_world_size();
    return (source >= 0 && source < size) ||
           tensor_world_refuse(TENSOR_ERROR_ARGUMENT, "there is no rank %d among %d processes", source, size);
}

/* "float32 [2, 3] on the CPU". Each process has a GPU of its own, so the number is left out. */
static void tensor_describe_operand(char *text, size_t size, const tensor_t *t) {
    char shape[128];
    tensor_snprint_dims(shape, sizeof shape, tensor_shape(t));
    (void)snprintf(text, size, "%.8s %s on %s", tensor_dtype_name(tensor_dtype_of(t)), shape,
                   tensor_device_of(t) == TENSOR_CPU ? "the CPU" : "a GPU");
}

/* ---- One tensor ---- */

static bool tensor_check_collective(const tensor_t *t, tensor_collective collective) {
    if (collective.is_broadcast) return tensor_check_source(collective.source);
    if ((unsigned)collective.op > TENSOR_DISTRIBUTED_MAX)
        return tensor_world_refuse(TENSOR_ERROR_ARGUMENT, "%d is no tensor_distributed_op",
                                   (int)collective.op);
    return collective.op != TENSOR_DISTRIBUTED_AVG || tensor_is_floating_point(t) ||
           tensor_world_refuse(TENSOR_ERROR_DTYPE, "cannot average %s: convert it with tensor_float",
                               tensor_dtype_name(tensor_dtype_of(t)));
}

static bool tensor_run_on_tensor(tensor_t *t, tensor_collective collective) {
    static const char *const results[] = {"sum", "average", "product", "minimum", "maximum"};
    if (!tensor_check_exchangeable(t) || !tensor_check_collective(t, collective))
        return tensor_world_agrees(NULL);
    char operand[160];
    tensor_describe_operand(operand, sizeof operand, t);
    tensor_intent intent = TENSOR_ZEROED;
    if (collective.is_broadcast)
        (void)snprintf(intent.text, sizeof intent.text, "from rank %d with %s", collective.source, operand);
    else
        (void)snprintf(intent.text, sizeof intent.text, "for the %.7s of %s", results[collective.op],
                       operand);
    tensor_list one = {1, &t};
    return tensor_world_agrees(&intent) && tensor_exchange(one, collective);
}

/* ---- Modules ---- */

/* Memory that lasts with the scope. */
static void *tensor_scoped_zeros(int64_t count, size_t item_bytes) {
    tensor_dims shape = {1, {(count + 1) * (int64_t)item_bytes}};
    return tensor_data_ptr(tensor_zeros(shape, TENSOR_UINT8 | TENSOR_CPU));
}

/* The tensors of a module that take part in a call. */
typedef struct {
    tensor_t **at;
    size_t count;
    int64_t elements;
    tensor_intent intent;
} tensor_roster;

/* It has room for all of `named`. */
static bool tensor_enrol(tensor_roster *roster, const tensor_dict *named, bool for_gradients) {
    for (int64_t i = 0; i < tensor_dict_count(named); i++) {
        const char *name = tensor_dict_name(named, i);
        tensor_t *t = tensor_dict_get(named, name);
        if (!t) return false;
        if (for_gradients && !tensor_requires_grad(t)) continue;
        tensor_t *written = for_gradients ? tensor_grad(t) : t;
        if (!tensor_check_exchangeable(written == TENSOR_NONE ? t : written)) return false;

        char operand[160];
        tensor_describe_operand(operand, sizeof operand, t);
        tensor_intent_add(&roster->intent, name);
        tensor_intent_add(&roster->intent, operand);
        /* A change of device starts a new bucket. */
        if (roster->count > 0 && tensor_device_of(t) != tensor_device_of(roster->at[roster->count - 1]))
            tensor_intent_add(&roster->intent, "elsewhere");
        roster->at[roster->count++] = t;
        roster->elements += tensor_numel(t);
    }
    return true;
}

static bool tensor_agree_on_module(tensor_roster *roster, tensor_module *m, tensor_collective collective) {
    tensor_dict *parameters = tensor_module_parameters(m);
    tensor_dict *buffers = tensor_module_buffers(m);
    if (parameters && buffers)
        roster->at = (tensor_t **)tensor_scoped_zeros(
            tensor_dict_count(parameters) + tensor_dict_count(buffers), sizeof *roster->at);
    if (!roster->at || !tensor_enrol(roster, parameters, !collective.is_broadcast) ||
        (collective.is_broadcast &&
         !(tensor_enrol(roster, buffers, false) && tensor_check_source(collective.source)))) {
        (void)tensor_world_agrees(NULL);
        return false;
    }
    char source[32] = "";
    if (collective.is_broadcast) (void)snprintf(source, sizeof source, "from rank %d ", collective.source);
    (void)snprintf(roster->intent.text, sizeof roster->intent.text,
                   "%swith a module of %zu tensors and %" PRId64 " elements", source, roster->count,
                   roster->elements);
    return tensor_world_agrees(&roster->intent);
}

/* Replaces the parameters with their gradients: zeros where only other processes have one, and nothing where
 * none has. */
static bool tensor_muster_gradients(tensor_roster *roster) {
    int *is_used = (int *)tensor_scoped_zeros((int64_t)roster->count, sizeof *is_used);
    if (!is_used) return false;
    for (size_t i = 0; i < roster->count; i++)
        is_used[i] = tensor_grad(roster->at[i]) != TENSOR_NONE;
    if (!tensor_mpi_succeeded(MPI_Allreduce(MPI_IN_PLACE, is_used, (int)roster->count, MPI_INT, MPI_MAX,
                                            tensor_world_communicator())))
        return false;

    size_t kept = 0;
    for (size_t i = 0; i < roster->count; i++) {
        tensor_t *parameter = roster->at[i];
        if (!is_used[i]) continue;
        if (tensor_grad(parameter) == TENSOR_NONE &&
            !tensor_set_grad(parameter, tensor_zeros_like(parameter, TENSOR_DEFAULT)))
            return false;
        roster->at[kept] = tensor_grad(parameter);
        if (!roster->at[kept++]) return false;
    }
    roster->count = kept;
    return true;
}

static bool tensor_run_on_module(tensor_module *m, tensor_collective collective) {
    tensor_roster roster = TENSOR_ZEROED;
    if (!tensor_agree_on_module(&roster, m, collective)) return false;
    if (!collective.is_broadcast && !tensor_muster_gradients(&roster)) return false;
    tensor_list tensors = {roster.count, roster.at};
    return tensor_exchange(tensors, collective);
}

/* ---- The calls ---- */

static bool tensor_run_collective(const char *call, tensor_t *t, tensor_module *m,
                                  tensor_collective collective) {
    if (!tensor_world_enter(call)) return false;
    tensor_scope scope = tensor_scope_begin();
    bool was_enabled = tensor_set_grad_enabled(false);
    bool is_done = m ? tensor_run_on_module(m, collective) : tensor_run_on_tensor(t, collective);
    tensor_set_grad_enabled(was_enabled);
    tensor_scope_end(scope);
    return is_done;
}

bool tensor_distributed_broadcast(tensor_t *t, int src) {
    tensor_collective broadcast = {true, src, TENSOR_DISTRIBUTED_SUM};
    return tensor_run_collective(__func__, t, NULL, broadcast);
}

bool tensor_distributed_all_reduce(tensor_t *t, tensor_distributed_op op) {
    tensor_collective reduction = {false, 0, op};
    return tensor_run_collective(__func__, t, NULL, reduction);
}

bool tensor_distributed_broadcast_module(tensor_module *m, int src) {
    tensor_collective broadcast = {true, src, TENSOR_DISTRIBUTED_SUM};
    return tensor_run_collective(__func__, NULL, m, broadcast);
}

bool tensor_distributed_average_gradients(tensor_module *m) {
    tensor_collective average = {false, 0, TENSOR_DISTRIBUTED_AVG};
    return tensor_run_collective(__func__, NULL, m, average);
}

#endif
