/* Moves tensors between processes in buckets: small ones share a bucket, and a large one is cut into several.
 * Both follow from shapes and dtypes alone, so every process makes the same buckets. */
#include "core/api/inspect.h"
#include "data/world.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/views.h"

#ifdef TENSOR_MPI

/* 16 MiB of float32: enough to hide a message's latency, and its bytes fit the int in which MPI counts. */
#define TENSOR_BUCKET_ELEMENTS ((int64_t)1 << 22)

/* MPI has no 16-bit floats and NCCL no int16, and Open MPI's vector sums of narrow integers saturate. */
static tensor_dtype tensor_reduction_dtype(tensor_dtype dtype) {
    if (dtype & (TENSOR_FLOAT16 | TENSOR_BFLOAT16)) return TENSOR_FLOAT32;
    return dtype & (TENSOR_BOOL | TENSOR_UINT8 | TENSOR_INT8 | TENSOR_INT16) ? (tensor_dtype)TENSOR_INT32
                                                                             : dtype;
}

static bool tensor_mpi_exchange(tensor_t *bucket, tensor_collective collective) {
    void *data = tensor_data_ptr(bucket);
    int count = (int)tensor_numel(bucket);
    MPI_Comm world = tensor_world_communicator();
    if (collective.is_broadcast)
        return tensor_mpi_succeeded(
            MPI_Bcast(data, count * (int)tensor_element_size(bucket), MPI_BYTE, collective.source, world));

    const MPI_Op ops[] = {MPI_SUM, MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
    const MPI_Datatype types[2][2] = {{MPI_INT32_T, MPI_INT64_T}, {MPI_FLOAT, MPI_DOUBLE}};
    MPI_Datatype type = types[tensor_is_floating_point(bucket)][tensor_element_size(bucket) == 8];
    return tensor_mpi_succeeded(MPI_Allreduce(MPI_IN_PLACE, data, count, type, ops[collective.op], world));
}

static tensor_t *tensor_new_bucket(int64_t elements, const tensor_t *first, tensor_collective collective) {
    tensor_dims shape = {1, {elements}};
    tensor_dtype dtype = tensor_dtype_of(first);
    if (!collective.is_broadcast) dtype = tensor_reduction_dtype(dtype);
#ifdef TENSOR_NCCL
    return tensor_empty(shape, dtype | tensor_device_of(first));
#else
    return tensor_empty(shape, dtype | TENSOR_CPU);
#endif
}

static bool tensor_send_bucket(tensor_t *bucket, tensor_collective collective) {
#ifdef TENSOR_NCCL
    if (tensor_device_of(bucket) != TENSOR_CPU) return tensor_nccl_exchange(bucket, collective);
#endif
    return tensor_mpi_exchange(bucket, collective);
}

static bool tensor_copy_bucket(tensor_t *bucket, tensor_list tensors, bool is_filling) {
    int64_t start = 0;
    for (size_t i = 0; i < tensors.count; i++) {
        tensor_t *t = tensors.at[i];
        tensor_t *place = tensor_view(tensor_narrow(bucket, 0, start, tensor_numel(t)), tensor_shape(t));
        if (!(is_filling ? tensor_copy_(place, t) : tensor_copy_(t, place))) return false;
        start += tensor_numel(t);
    }
    return true;
}

static bool tensor_exchange_together(tensor_list tensors, int64_t elements, tensor_collective collective) {
    bool is_source = collective.is_broadcast && collective.source == tensor_distributed_get_rank();
    bool is_average = !collective.is_broadcast && collective.op == TENSOR_DISTRIBUTED_AVG;
    tensor_t *bucket = tensor_new_bucket(elements, tensors.at[0], collective);
    return bucket && ((collective.is_broadcast && !is_source) || tensor_copy_bucket(bucket, tensors, true)) &&
           tensor_send_bucket(bucket, collective) &&
           (!is_average || tensor_div_(bucket, tensor_scalar(tensor_distributed_get_world_size()))) &&
           (is_source || tensor_copy_bucket(bucket, tensors, false));
}

static bool tensor_exchange_halves(tensor_t *t, tensor_collective collective) {
    int axis = 0;
    while (tensor_size(t, axis) == 1)
        axis++;
    int64_t size = tensor_size(t, axis);
    tensor_t *halves[2] = {tensor_narrow(t, axis, 0, size / 2),
                           tensor_narrow(t, axis, size / 2, size - size / 2)};
    tensor_list both = {2, halves};
    return halves[0] && halves[1] && tensor_exchange(both, collective);
}

bool tensor_exchange(tensor_list tensors, tensor_collective collective) {
    for (size_t first = 0; first < tensors.count;) {
        tensor_list run = {0, tensors.at + first};
        int64_t elements = 0;
        while (first + run.count < tensors.count &&
               tensor_options_of(run.at[run.count]) == tensor_options_of(run.at[0]) &&
               tensor_numel(run.at[run.count]) <= TENSOR_BUCKET_ELEMENTS - elements)
            elements += tensor_numel(run.at[run.count++]);

        tensor_scope scope = tensor_scope_begin();
        bool is_done = run.count == 0 ? tensor_exchange_halves(run.at[0], collective)
                                      : elements == 0 || tensor_exchange_together(run, elements, collective);
        tensor_scope_end(scope);
        if (!is_done) return false;
        first += run.count == 0 ? 1 : run.count;
    }
    return true;
}

#endif
