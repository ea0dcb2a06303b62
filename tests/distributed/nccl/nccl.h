/* Stands in for NCCL on the emulated device, with only what the library calls. */
#ifndef STAND_IN_NCCL_H
#define STAND_IN_NCCL_H

#include <cuda_runtime_api.h>

typedef struct ncclComm *ncclComm_t;
struct ncclUniqueId {
    char internal[128];
};
enum ncclResult_t { ncclSuccess, ncclUnhandledCudaError, ncclInvalidArgument = 4 };
enum ncclRedOp_t { ncclSum, ncclProd, ncclMax, ncclMin };
enum ncclDataType_t { ncclUint8 = 1, ncclInt32 = 2, ncclInt64 = 4, ncclFloat32 = 7, ncclFloat64 = 8 };

const char *ncclGetErrorString(ncclResult_t result);
ncclResult_t ncclGetUniqueId(ncclUniqueId *id);
ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank);
ncclResult_t ncclCommDestroy(ncclComm_t comm);
ncclResult_t ncclBroadcast(const void *from, void *to, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream);
ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream);

#endif
