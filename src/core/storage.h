/* A counted block of elements on some device, which a tensor and its views share. */
#ifndef TENSOR_CORE_STORAGE_H
#define TENSOR_CORE_STORAGE_H

#include "base/object.h"
#include "core/api/types.h"

typedef struct {
    tensor_counted counted;
    char *data;
    size_t bytes;
    tensor_device device;
    bool is_foreign;    /* the memory is someone else's, who hears of its end through `destroy` */
    bool is_read_only;  /* set by whoever wraps memory that may not be written */
    bool is_pinned;     /* in the host's memory, but from the accelerator's backend */
    uint64_t version;   /* grows with each write in place, so that autograd can notice */
    const char *writer; /* the call that last wrote */
    tensor_destroy_fn *destroy;
    void *user; /* for `destroy`; or the backend's ticket */
} tensor_storage;

/* Each returns one reference, or NULL with an error. Of the options, the device and TENSOR_PINNED count. */
TENSOR_PRIVATE tensor_storage *tensor_storage_new(size_t bytes, tensor_options options);
/* The caller sets `destroy` and `user` once nothing more can fail. */
TENSOR_PRIVATE tensor_storage *tensor_storage_wrap(void *data, size_t bytes, tensor_device device);

#endif
