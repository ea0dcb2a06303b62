/* The way back into tensor.h. Where that is compiled in another file, the private functions that it lends are
 * defined here as calls through its table. */
#ifndef TENSOR_CUDA_HOST_CUH
#define TENSOR_CUDA_HOST_CUH

#include "core/host.h"

/* Both are set by tensor_cuda_init. */
static const tensor_host *tensor_cuda_host;
static const tensor_backend *tensor_cuda_table;

#ifndef TENSOR_IMPLEMENTED

#define TENSOR_CUDA_FORWARD(result, name, parameters, arguments) \
    result tensor_##name parameters {                            \
        return tensor_cuda_host->name arguments;                 \
    }
TENSOR_HOST_SERVICES(TENSOR_CUDA_FORWARD)

void tensor_raise(tensor_status status, const char *format, ...) { /* NOLINT(cert-dcl50-cpp) */
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tensor_cuda_host->raise(status, "%s", message);
}

#endif

#endif
