/* The public calls on a GPU's settings and streams. Each checks its arguments and asks the backend. */
#include "base/call.h"
#include "core/api/cuda.h"
#include "core/backend.h"
#include "core/capture.h"

int tensor_cuda_device_count(void) {
    const tensor_backend *backend = tensor_backend_of(TENSOR_CUDA);
    return backend ? backend->device_count : 0;
}

static bool tensor_wait_for_device(tensor_device device) {
    if (device == TENSOR_CPU) return true;
    if (!tensor_check_accelerator(device) || !tensor_check_not_capturing()) return false;
    const tensor_backend *backend = tensor_backend_of(device);
    return !backend->synchronize || backend->synchronize(device, TENSOR_EVERY_STREAM);
}

bool tensor_cuda_synchronize(tensor_device device) {
    return TENSOR_CALL_BOOL(tensor_wait_for_device(device));
}

bool tensor_cuda_set_allow_tf32(bool allowed) {
    if (!TENSOR_CALL_BOOL(TENSOR_OFFERS(TENSOR_CUDA, allow_tf32))) return false;
    tensor_backend_of(TENSOR_CUDA)->allow_tf32(allowed);
    return true;
}

void tensor_cuda_empty_cache(void) {
    const tensor_backend *backend = tensor_backend_of(TENSOR_CUDA);
    if (backend && backend->empty_caches) backend->empty_caches();
}

bool tensor_cuda_set_cache_limit(tensor_device device, size_t bytes) {
    return TENSOR_CALL_BOOL(tensor_check_device(device) && TENSOR_OFFERS(TENSOR_CUDA, limit_cache) &&
                            tensor_backend_of(TENSOR_CUDA)->limit_cache(device, bytes));
}

/* ---- Streams ---- */

/* The backend owns the streams, and never ends one. This only names it. */
typedef struct {
    tensor_object object;
    tensor_device device;
    int number;
} tensor_stream_body;

static const tensor_kind tensor_stream_kind = {"stream", NULL};

static tensor_cuda_stream *tensor_name_stream(tensor_device device, int number) {
    tensor_stream_body *body =
        number < 0 ? NULL : (tensor_stream_body *)tensor_object_new(&tensor_stream_kind, sizeof *body);
    if (!body) return NULL;
    body->device = device;
    body->number = number;
    return (tensor_cuda_stream *)tensor_first_handle(body);
}

static bool tensor_has_streams(tensor_device device) {
    return TENSOR_OFFERS(device, new_stream) && tensor_check_not_capturing();
}

static const tensor_stream_body *tensor_open_stream(const tensor_cuda_stream *stream) {
    const tensor_stream_body *body =
        (const tensor_stream_body *)tensor_object_of(stream, &tensor_stream_kind);
    return body && tensor_check_not_capturing() ? body : NULL;
}

tensor_cuda_stream *tensor_cuda_stream_new(tensor_device device) {
    return TENSOR_CALL_AS(tensor_cuda_stream,
                          tensor_name_stream(device, tensor_has_streams(device)
                                                         ? tensor_backend_of(device)->new_stream(device)
                                                         : -1));
}

tensor_cuda_stream *tensor_cuda_default_stream(tensor_device device) {
    return TENSOR_CALL_AS(tensor_cuda_stream,
                          tensor_name_stream(device, tensor_has_streams(device) ? 0 : -1));
}

tensor_cuda_stream *tensor_cuda_current_stream(tensor_device device) {
    return TENSOR_CALL_AS(tensor_cuda_stream,
                          tensor_name_stream(device, tensor_has_streams(device)
                                                         ? tensor_backend_of(device)->get_stream(device)
                                                         : -1));
}

static bool tensor_use_stream(const tensor_stream_body *stream) {
    if (stream) tensor_backend_of(stream->device)->set_stream(stream->device, stream->number);
    return stream != NULL;
}

bool tensor_cuda_set_stream(const tensor_cuda_stream *stream) {
    return TENSOR_CALL_BOOL(tensor_use_stream(tensor_open_stream(stream)));
}

static bool tensor_order_streams(const tensor_stream_body *stream, const tensor_stream_body *other) {
    return stream && other &&
           tensor_backend_of(stream->device)
               ->wait_stream(stream->device, stream->number, other->device, other->number);
}

bool tensor_cuda_stream_wait_stream(const tensor_cuda_stream *stream, const tensor_cuda_stream *other) {
    return TENSOR_CALL_BOOL(tensor_order_streams(tensor_open_stream(stream), tensor_open_stream(other)));
}

static bool tensor_wait_for_stream(const tensor_stream_body *stream) {
    return stream && tensor_backend_of(stream->device)->synchronize(stream->device, stream->number);
}

bool tensor_cuda_stream_synchronize(const tensor_cuda_stream *stream) {
    return TENSOR_CALL_BOOL(tensor_wait_for_stream(tensor_open_stream(stream)));
}

void *tensor_cuda_stream_native(const tensor_cuda_stream *stream) {
    tensor_enter(__func__);
    const tensor_stream_body *body = tensor_open_stream(stream);
    tensor_leave(NULL);
    return body ? tensor_backend_of(body->device)->native_stream(body->device, body->number) : NULL;
}
