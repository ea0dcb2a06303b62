/* ---- Several processes ---------------------------------------------------------------------------------
 *
 * With TENSOR_MPI defined, the processes that mpirun starts can train one model together. Tensors on a GPU
 * travel through the host's memory, unless TENSOR_NCCL is defined too.
 *
 * All but the four queries are collective: every process makes the same calls in the same order, from one
 * thread. If they differ in the call, a shape or a dtype, or if one's arguments are wrong, the call fails in
 * all of them and changes nothing. A failure of MPI, NCCL or memory in mid-call may leave part of a tensor
 * written and the others waiting: exit without finalizing, and mpirun ends them. Nothing is recorded for
 * autograd. */
#ifndef TENSOR_DATA_API_DISTRIBUTED_H
#define TENSOR_DATA_API_DISTRIBUTED_H

#include "nn/api/module.h"

#if defined(TENSOR_NCCL) && !defined(TENSOR_MPI)
#error "TENSOR_NCCL needs TENSOR_MPI, through which the processes find each other"
#endif

#ifdef TENSOR_MPI
/* Starts MPI, unless the program has. Processes that share cores divide their threads among them, unless
 * TENSOR_NUM_THREADS is set. Without mpirun, the world is this process. A second call does nothing. */
TENSOR_API bool tensor_distributed_init(void);
/* Waits until all have called it; meanwhile, their other collective calls fail. It ends MPI only if
 * tensor_distributed_init started it. Before that call it does nothing. */
TENSOR_API bool tensor_distributed_finalize(void);

TENSOR_API bool tensor_distributed_is_initialized(void);
TENSOR_API int tensor_distributed_get_rank(void);
TENSOR_API int tensor_distributed_get_world_size(void);
/* The rank among the processes of this machine, by which to choose a GPU. */
TENSOR_API int tensor_distributed_get_node_local_rank(void);

TENSOR_API bool tensor_distributed_barrier(void);
/* Overwrites `t` with that of rank `src`. Here and below, strides may differ between the processes. */
TENSOR_API bool tensor_distributed_broadcast(tensor_t *t, int src);

typedef enum {
    TENSOR_DISTRIBUTED_SUM,
    TENSOR_DISTRIBUTED_AVG, /* floating dtypes only */
    TENSOR_DISTRIBUTED_PRODUCT,
    TENSOR_DISTRIBUTED_MIN, /* this and the next may pass over a NaN */
    TENSOR_DISTRIBUTED_MAX
} tensor_distributed_op;

/* In place. 16-bit floats accumulate in float32, integers wrap, and a sum of bools is their "or". */
TENSOR_API bool tensor_distributed_all_reduce(tensor_t *t, tensor_distributed_op op);

/* Overwrites all parameters and buffers with those of rank `src`. */
TENSOR_API bool tensor_distributed_broadcast_module(tensor_module *m, int src);
/* Goes between backward and the optimizer's step. A gradient that this process lacks counts as zeros; a
 * parameter that has none in any process stays without. */
TENSOR_API bool tensor_distributed_average_gradients(tensor_module *m);
#endif

#endif
