/* NCCL's calls, made of copies on the given stream and MPI. Memory on the host or on another device is an
 * error, and so is an id that rank 0 did not hand out. */
#include "nccl.h"

#include <cstring>
#include <mpi.h>
#include <vector>

struct ncclComm {
    int device;
};

/* For the suite, which so knows that NCCL was used. */
extern "C" {
int stand_in_transfers;
}

static const char invitation[] = "from rank 0";

const char *ncclGetErrorString(ncclResult_t result) {
    return result == ncclInvalidArgument ? "invalid argument" : "unhandled cuda error";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) memcpy(id->internal, invitation, sizeof invitation);
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank) {
    int true_ranks = 0, true_rank = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &true_ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &true_rank);
    if (ranks != true_ranks || rank != true_rank || memcmp(id.internal, invitation, sizeof invitation) != 0)
        return ncclInvalidArgument;
    *comm = new ncclComm;
    return cudaGetDevice(&(*comm)->device) == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    delete comm;
    return ncclSuccess;
}

static MPI_Datatype mpi_type(ncclDataType_t type) {
    switch (type) {
    case ncclUint8: return MPI_UINT8_T;
    case ncclInt32: return MPI_INT32_T;
    case ncclInt64: return MPI_INT64_T;
    case ncclFloat32: return MPI_FLOAT;
    default: return MPI_DOUBLE;
    }
}

template <typename Exchange>
static ncclResult_t through_the_host(const void *from, void *to, size_t count, ncclDataType_t type,
                                     ncclComm_t comm, cudaStream_t stream, Exchange exchange) {
    cudaPointerAttributes place;
    if (cudaPointerGetAttributes(&place, to) != cudaSuccess || place.type != cudaMemoryTypeDevice ||
        place.device != comm->device)
        return ncclInvalidArgument;
    int width = 0;
    MPI_Type_size(mpi_type(type), &width);
    std::vector<char> host(count * (size_t)width);
    if (cudaMemcpyAsync(host.data(), from, host.size(), cudaMemcpyDeviceToHost, stream) != cudaSuccess ||
        cudaStreamSynchronize(stream) != cudaSuccess)
        return ncclUnhandledCudaError;
    exchange(host.data());
    stand_in_transfers++;
    return cudaMemcpyAsync(to, host.data(), host.size(), cudaMemcpyHostToDevice, stream) == cudaSuccess
               ? ncclSuccess
               : ncclUnhandledCudaError;
}

ncclResult_t ncclBroadcast(const void *from, void *to, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
    return through_the_host(from, to, count, type, comm, stream, [&](void *host) {
        MPI_Bcast(host, (int)count, mpi_type(type), root, MPI_COMM_WORLD);
    });
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
    const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN};
    return through_the_host(from, to, count, type, comm, stream, [&](void *host) {
        MPI_Allreduce(MPI_IN_PLACE, host, (int)count, mpi_type(type), ops[op], MPI_COMM_WORLD);
    });
}
