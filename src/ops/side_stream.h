/* A stream of random numbers that stands in for the default generator, on one thread and for a while. */
#ifndef TENSOR_OPS_SIDE_STREAM_H
#define TENSOR_OPS_SIDE_STREAM_H

#include "core/kernels/generate.h"

typedef struct {
    uint64_t key;
    bool is_open; /* the state is made from the key at the first draw, so a stream that has none is free */
    tensor_random_state state;
} tensor_side_stream;

/* Returns the stream before, so that it can be put back. NULL is the default generator itself. */
TENSOR_PRIVATE tensor_side_stream *tensor_use_side_stream(tensor_side_stream *stream);

TENSOR_HELPER void tensor_rekey_side_stream(tensor_side_stream *stream, uint64_t key) {
    stream->key = key;
    stream->is_open = false;
}

/* Output number `branch` of SplitMix64, started from `key`. Neighbouring arguments give unrelated results. */
TENSOR_HELPER uint64_t tensor_derive_key(uint64_t key, uint64_t branch) {
    key += (branch + 1) * UINT64_C(0x9e3779b97f4a7c15);
    key = (key ^ key >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    key = (key ^ key >> 27) * UINT64_C(0x94d049bb133111eb);
    return key ^ key >> 31;
}

#endif
