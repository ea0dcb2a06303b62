/* Installs a backend from another file. */
#include "core/host.h"
#include "base/call.h"
#include "base/pool.h"

static const char *tensor_host_call_name(void) {
    return tensor_this_thread.call.name ? tensor_this_thread.call.name : "a call";
}

static void tensor_shut_down_accelerator(void) {
    const tensor_backend *backend = tensor_backend_of(TENSOR_CUDA);
    if (backend->shut_down) backend->shut_down();
}

static bool tensor_check_backend(const tensor_backend *backend) {
    return TENSOR_REQUIRE(backend->device_count > 0 && backend->device_count < TENSOR_MAX_DEVICES,
                          TENSOR_ERROR_DEVICE, "a backend has from 1 to %d devices, not %d",
                          TENSOR_MAX_DEVICES - 1, backend->device_count) &&
           TENSOR_REQUIRE(
               backend->allocate && backend->deallocate && backend->cached_bytes && backend->transfer,
               TENSOR_ERROR_DEVICE, "a backend needs allocate, deallocate, cached_bytes and transfer");
}

/* Under TENSOR_LOCK_SETUP. */
static bool tensor_fill_accelerator(tensor_backend_fill_fn *fill, const tensor_backend *cpu) {
#define TENSOR_HOST_ENTRY(result, name, parameters, arguments) tensor_##name,
    static tensor_host host = {tensor_raise, tensor_host_call_name, NULL,
                               TENSOR_HOST_SERVICES(TENSOR_HOST_ENTRY)};
#undef TENSOR_HOST_ENTRY
    static tensor_backend table;
    static tensor_backend_fill_fn *installed;
    if (installed)
        return TENSOR_REQUIRE(installed == fill, TENSOR_ERROR_DEVICE, "another backend is installed already");
    host.cpu = cpu;
    memset(&table, 0, sizeof table);
    if (!fill(&table, &host) || !tensor_check_backend(&table)) return false;
    installed = fill;
    tensor_set_accelerator(&table);
    tensor_on_shutdown(TENSOR_SHUTDOWN_DEVICES, tensor_shut_down_accelerator);
    return true;
}

static bool tensor_install(uint64_t version, tensor_backend_fill_fn *fill) {
    if (version != TENSOR_BACKEND_VERSION)
        return TENSOR_REFUSE(TENSOR_ERROR_DEVICE,
                             "the backend was built for version %" PRIx64 " of the op table, but tensor.h "
                             "has %" PRIx64 ": take both files from one release",
                             version, TENSOR_BACKEND_VERSION);
    if (!fill) return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the function that fills the backend is NULL");
    const tensor_backend *cpu = tensor_backend_of(TENSOR_CPU);
    tensor_lock(TENSOR_LOCK_SETUP);
    bool is_installed = tensor_fill_accelerator(fill, cpu);
    tensor_unlock(TENSOR_LOCK_SETUP);
    return is_installed;
}

bool tensor_install_backend(const char *caller, uint64_t version, tensor_backend_fill_fn *fill) {
    tensor_enter(caller ? caller : __func__);
    return tensor_leave_bool(tensor_install(version, fill));
}
