/* The order of one backward pass. It lives apart from the graph, so passes can nest and share nodes. */
#ifndef TENSOR_AUTOGRAD_SCHEDULE_H
#define TENSOR_AUTOGRAD_SCHEDULE_H

#include "autograd/graph.h"

typedef struct tensor_visit {
    tensor_node *node;
    struct tensor_visit *next; /* in the schedule; during the search, the visit that it was reached from */
    int explored;              /* inputs that the search has followed */
    bool is_wanted;            /* the pass is after its gradients */
    bool runs;                 /* it leads to something that is wanted */
    tensor_t **grads;          /* for each output, the sum so far: held, or NULL */
} tensor_visit;

/* Its memory belongs to the scope. Start from zeros. */
typedef struct {
    tensor_visit *first; /* each visit comes before those of its node's inputs */
    tensor_visit **table;
    size_t count, capacity;
    char *spare;
    size_t spare_bytes;
} tensor_schedule;

/* Adds `root` and all that it was computed from. False with an error. */
TENSOR_PRIVATE bool tensor_schedule_add(tensor_schedule *schedule, tensor_node *root);
/* NULL if the node is NULL or not in it. */
TENSOR_PRIVATE tensor_visit *tensor_schedule_find(const tensor_schedule *schedule, const tensor_node *node);
/* Works out `runs` from `is_wanted`. */
TENSOR_PRIVATE void tensor_schedule_prune(tensor_schedule *schedule);

#endif
