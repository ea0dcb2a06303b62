/* Buckets that stay on the GPU. MPI only introduces the processes to each other. */
#include "core/api/cuda.h"
#include "core/api/inspect.h"
#include "core/api/settings.h"
#include "data/world.h"

#ifdef TENSOR_NCCL
#include <nccl.h>

static struct {
    tensor_device device;    /* TENSOR_DEFAULT until one is claimed */
    ncclComm_t communicator; /* NULL until the first exchange */
} tensor_nccl;

static bool tensor_nccl_succeeded(ncclResult_t result) {
    return result == ncclSuccess ||
           tensor_world_refuse(TENSOR_ERROR_DEVICE, "NCCL failed: %s", ncclGetErrorString(result));
}

static int tensor_gpu_number(tensor_device device) {
    int number = 0;
    while (tensor_cuda_device(number) != device)
        number++;
    return number;
}

bool tensor_nccl_claim(tensor_device device) {
    if (tensor_nccl.device == TENSOR_DEFAULT) tensor_nccl.device = device;
    return device == tensor_nccl.device ||
           tensor_world_refuse(TENSOR_ERROR_DEVICE, "this process uses NCCL on cuda:%d, so not on cuda:%d",
                               tensor_gpu_number(tensor_nccl.device), tensor_gpu_number(device));
}

/* NCCL binds to the current device. */
static bool tensor_nccl_open(void) {
    struct {
        ncclUniqueId id;
        ncclResult_t result;
    } invitation;
    memset(&invitation, 0, sizeof invitation);
    int rank = tensor_distributed_get_rank();
    if (rank == 0) invitation.result = ncclGetUniqueId(&invitation.id);
    if (!tensor_mpi_succeeded(
            MPI_Bcast(&invitation, (int)sizeof invitation, MPI_BYTE, 0, tensor_world_communicator())) ||
        !tensor_nccl_succeeded(invitation.result))
        return false;

    ncclComm_t made = NULL;
    if (!tensor_nccl_succeeded(
            ncclCommInitRank(&made, tensor_distributed_get_world_size(), invitation.id, rank)))
        return false;
    tensor_nccl.communicator = made;
    return true;
}

bool tensor_nccl_exchange(tensor_t *bucket, tensor_collective collective) {
    cudaError_t selected = cudaSetDevice(tensor_gpu_number(tensor_nccl.device));
    if (selected != cudaSuccess)
        return tensor_world_refuse(TENSOR_ERROR_DEVICE, "CUDA failed: %s", cudaGetErrorString(selected));
    const tensor_cuda_stream *current = tensor_cuda_current_stream(tensor_nccl.device);
    if (!current || (!tensor_nccl.communicator && !tensor_nccl_open())) return false;

    cudaStream_t stream = (cudaStream_t)tensor_cuda_stream_native(current);
    void *data = tensor_data_ptr(bucket);
    size_t count = (size_t)tensor_numel(bucket);
    size_t width = (size_t)tensor_element_size(bucket);
    if (collective.is_broadcast)
        return tensor_nccl_succeeded(ncclBroadcast(data, data, count * width, ncclUint8, collective.source,
                                                   tensor_nccl.communicator, stream));

    static const ncclRedOp_t ops[] = {ncclSum, ncclSum, ncclProd, ncclMin, ncclMax};
    static const ncclDataType_t types[2][2] = {{ncclInt32, ncclInt64}, {ncclFloat32, ncclFloat64}};
    ncclDataType_t type = types[tensor_is_floating_point(bucket)][width == 8];
    return tensor_nccl_succeeded(
        ncclAllReduce(data, data, count, type, ops[collective.op], tensor_nccl.communicator, stream));
}

bool tensor_nccl_close(void) {
    bool is_clean = true;
    if (tensor_nccl.communicator) {
        is_clean = tensor_cuda_synchronize(tensor_nccl.device);
        is_clean = tensor_nccl_succeeded(ncclCommDestroy(tensor_nccl.communicator)) && is_clean;
    }
    memset(&tensor_nccl, 0, sizeof tensor_nccl);
    return is_clean;
}

#endif
