/* Finds the backend of a device. */
#include "core/backend.h"
#include "base/call.h"

/* A CUDA device's index lies in the bits above TENSOR_CUDA. */
#define TENSOR_DEVICE_INDEX_SHIFT 18

static tensor_backend tensor_cpu_table;
static const tensor_backend *tensor_cpu_backend;
static const tensor_backend *tensor_accelerator;

static TENSOR_COLD const tensor_backend *tensor_install_cpu_backend(void) {
    tensor_lock(TENSOR_LOCK_SETUP);
    if (!tensor_cpu_backend) {
        tensor_cpu_fill_backend(&tensor_cpu_table);
        TENSOR_ATOMIC_STORE(&tensor_cpu_backend, &tensor_cpu_table);
    }
    tensor_unlock(TENSOR_LOCK_SETUP);
    return &tensor_cpu_table;
}

const tensor_backend *tensor_backend_of(tensor_device device) {
    if (device != TENSOR_CPU) return TENSOR_ATOMIC_LOAD(&tensor_accelerator);
    const tensor_backend *backend = TENSOR_ATOMIC_LOAD(&tensor_cpu_backend);
    return TENSOR_LIKELY(backend) ? backend : tensor_install_cpu_backend();
}

int tensor_device_number(tensor_device device) {
    return device == TENSOR_CPU ? 0 : 1 + (int)(device >> TENSOR_DEVICE_INDEX_SHIFT);
}

bool tensor_check_device(tensor_device device) {
    if (TENSOR_LIKELY(device == TENSOR_CPU)) return true;
    if ((device & ~TENSOR_DEVICE_BITS) || (device & (TENSOR_CPU | TENSOR_CUDA)) != TENSOR_CUDA)
        return TENSOR_REFUSE(
            TENSOR_ERROR_DEVICE,
            "0x%x is not a device: give one of TENSOR_CPU, TENSOR_CUDA and tensor_cuda_device(index)",
            (unsigned)device);
    const tensor_backend *backend = tensor_backend_of(device);
    return TENSOR_REQUIRE(backend, TENSOR_ERROR_DEVICE,
                          "cannot use %s: this program has no CUDA backend; call tensor_cuda_init first, or "
                          "use TENSOR_CPU",
                          tensor_device_text(device)) &&
           TENSOR_REQUIRE(tensor_device_number(device) <= backend->device_count, TENSOR_ERROR_DEVICE,
                          "there is no %s: the last device is cuda:%d", tensor_device_text(device),
                          backend->device_count - 1);
}

bool tensor_check_accelerator(tensor_device device) {
    return TENSOR_REQUIRE(device != TENSOR_CPU, TENSOR_ERROR_DEVICE, "the device must be a GPU, not cpu") &&
           tensor_check_device(device);
}

void tensor_set_accelerator(const tensor_backend *backend) {
    TENSOR_ATOMIC_STORE(&tensor_accelerator, backend);
}

const char *tensor_device_text(tensor_device device) {
    if (device == TENSOR_CPU) return "cpu";
    char *text = tensor_phrase_buffer();
    (void)snprintf(text, TENSOR_PHRASE_BYTES, "cuda:%d", tensor_device_number(device) - 1);
    return text;
}

bool tensor_select_device(tensor_device device, bool has_kernel, const char *name) {
    const tensor_backend *backend = tensor_backend_of(device);
    return TENSOR_REQUIRE(has_kernel, TENSOR_ERROR_DEVICE,
                          "%s has no kernel for %s: move the operands with tensor_cpu",
                          tensor_device_text(device), name) &&
           (!backend->select || backend->select(device));
}

bool tensor_cuda_is_available(void) {
    return tensor_backend_of(TENSOR_CUDA) != NULL;
}

tensor_device tensor_cuda_device(int index) {
    if (!TENSOR_CALL_BOOL(TENSOR_REQUIRE(index >= 0 && index < TENSOR_MAX_DEVICES - 1, TENSOR_ERROR_DEVICE,
                                         "the index must be from 0 to %d, not %d", TENSOR_MAX_DEVICES - 2,
                                         index)))
        return TENSOR_DEVICE_BITS;
    return TENSOR_CUDA | (tensor_device)index << TENSOR_DEVICE_INDEX_SHIFT;
}
