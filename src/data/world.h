/* What the collective calls share. These parts call only public functions, so they also link with a library
 * that was compiled without them. */
#ifndef TENSOR_DATA_WORLD_H
#define TENSOR_DATA_WORLD_H

#include "base/api/errors.h"
#include "base/platform.h"
#include "data/api/distributed.h"

#ifdef TENSOR_MPI
#include <mpi.h>

/* Begins the public call `name`, which goes before each error. Fails before tensor_distributed_init. */
TENSOR_PRIVATE bool tensor_world_enter(const char *name);
/* Raises, and is false. */
TENSOR_PRIVATE bool tensor_world_refuse(tensor_status status, const char *format, ...) TENSOR_FORMAT(2, 3);
/* True for MPI_SUCCESS; raises otherwise. */
TENSOR_PRIVATE bool tensor_mpi_succeeded(int code);
TENSOR_PRIVATE MPI_Comm tensor_world_communicator(void);

/* What a process is about to do. */
typedef struct {
    uint64_t hash;  /* of the details that the text has no room for */
    char text[200]; /* what follows the call's name in a message: "with float32 [2, 3] on the CPU" */
} tensor_intent;

TENSOR_PRIVATE void tensor_intent_add(tensor_intent *intent, const char *detail);
/* Every collective call starts with this one, so processes that are out of step meet here and fail together.
 * One that has raised an error already passes NULL. */
TENSOR_PRIVATE bool tensor_world_agrees(const tensor_intent *intent);

typedef struct {
    bool is_broadcast;
    int source;               /* of a broadcast */
    tensor_distributed_op op; /* otherwise */
} tensor_collective;

/* Runs it in place on tensors on which the world has agreed. Gradients are off. */
TENSOR_PRIVATE bool tensor_exchange(tensor_list tensors, tensor_collective collective);

#ifdef TENSOR_NCCL
/* A process has one GPU: the first that this call sees. Raises for another. */
TENSOR_PRIVATE bool tensor_nccl_claim(tensor_device device);
/* Queues it on the current stream, for a vector on that GPU. An average is left as a sum. */
TENSOR_PRIVATE bool tensor_nccl_exchange(tensor_t *bucket, tensor_collective collective);
TENSOR_PRIVATE bool tensor_nccl_close(void);
#endif
#endif

#endif
