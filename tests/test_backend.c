/* A backend from outside the library: memory of its own, and some of the CPU's kernels. */
#define _POSIX_C_SOURCE 200809L

#include "core/host.h"
#include "support.h"

#include <time.h>

static const tensor_host *host;
static int blocks;
static tensor_device selected;

static void *allocate(tensor_device device, size_t bytes, void **ticket) {
    (void)device;
    *ticket = &blocks;
    void *block = bytes < 1000 ? malloc(bytes + 1) : NULL;
    if (!block) host->raise(TENSOR_ERROR_MEMORY, "no room for %zu bytes", bytes);
    TENSOR_ATOMIC_ADD(&blocks, block != NULL);
    return block;
}

static void deallocate(tensor_device device, void *block, size_t bytes, void *ticket) {
    (void)device;
    (void)bytes;
    TENSOR_ATOMIC_SUBTRACT((int *)ticket, 1);
    free(block);
}

static size_t cached_bytes(tensor_device device) {
    (void)device;
    return 0;
}

static bool select_device(tensor_device device) {
    selected = device;
    return true;
}

static int blocks_at_shutdown = -1;

static void shut_down(void) {
    blocks_at_shutdown = TENSOR_ATOMIC_LOAD(&blocks);
}

static bool fill_nothing(tensor_backend *backend, const tensor_host *given) {
    (void)given;
    backend->device_count = 1;
    return true;
}

static bool fill(tensor_backend *backend, const tensor_host *given) {
    host = given;
    backend->device_count = 2;
    backend->allocate = allocate;
    backend->deallocate = deallocate;
    backend->cached_bytes = cached_bytes;
    backend->transfer = host->cpu->transfer;
    backend->shut_down = shut_down;
    backend->select = select_device;
    backend->copy = host->cpu->copy;
    backend->gemm = host->cpu->gemm;
    return true;
}

TEST only_one_whole_backend_of_this_version_is_installed(void) {
    ASSERT_FAILS(tensor_install_backend("mine", TENSOR_BACKEND_VERSION + 1, fill), TENSOR_ERROR_DEVICE,
                 "mine: the backend was built for version");
    ASSERT_FAILS(tensor_install_backend("mine", TENSOR_BACKEND_VERSION, fill_nothing), TENSOR_ERROR_DEVICE,
                 "needs allocate");
    ASSERT_FALSE(tensor_cuda_is_available());
    ASSERT(tensor_install_backend("mine", TENSOR_BACKEND_VERSION, fill));
    ASSERT(tensor_install_backend("mine", TENSOR_BACKEND_VERSION, fill));
    ASSERT_FAILS(tensor_install_backend("other", TENSOR_BACKEND_VERSION, fill_nothing), TENSOR_ERROR_DEVICE,
                 "another backend");
    ASSERT_EQ(2, tensor_cuda_device_count());
    PASS();
}

TEST ops_reach_its_kernels(void) {
    ASSERT(tensor_install_backend("mine", TENSOR_BACKEND_VERSION, fill));
    tensor_scope scope = tensor_scope_begin();
    tensor_t *x = tensor_to(floats("[[1, 2], [3, 4]]"), tensor_cuda_device(1));
    ASSERT_TENSOR("[[7, 10], [15, 22]]", TENSOR_FLOAT32, tensor_cpu(tensor_matmul(x, x)));
    ASSERT_EQ(tensor_cuda_device(1), selected);
    ASSERT(tensor_cuda_synchronize(tensor_cuda_device(1)));
    ASSERT_EQ(2, blocks);
    tensor_scope_end(scope);
    ASSERT_EQ(0, blocks);
    PASS();
}

TEST what_it_lacks_is_an_error_that_names_it(void) {
    ASSERT(tensor_install_backend("mine", TENSOR_BACKEND_VERSION, fill));
    tensor_t *x = tensor_cuda(floats("[1, 2]"));
    ASSERT_FAILS(tensor_exp(x), TENSOR_ERROR_DEVICE, "cuda:0 has no kernel for exp");
    ASSERT_FAILS(tensor_sum(x), TENSOR_ERROR_DEVICE, "cuda:0 has no kernel for reduce");
    ASSERT_FAILS(tensor_cuda_stream_new(TENSOR_CUDA), TENSOR_ERROR_DEVICE, "has no new_stream");
    ASSERT_FAILS(tensor_empty(TENSOR_DIMS(500), TENSOR_CUDA), TENSOR_ERROR_MEMORY,
                 "tensor_empty: no room for 2000 bytes");
    PASS();
}

static void nap(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000 * milliseconds}, NULL);
}

static tensor_dict *slowly_on_the_device(int64_t index, void *user) {
    (void)user;
    tensor_dict *sample = tensor_dict_new();
    if (index == 1 && tensor_empty(TENSOR_DIMS(1), TENSOR_CUDA)) nap(100);
    return tensor_dict_set(sample, "x", tensor_scalar_int(index)) ? sample : NULL;
}

TEST it_shuts_down_after_the_workers_that_use_it(void) {
    SKIP_WITHOUT_THREADS();
    ASSERT(tensor_install_backend("mine", TENSOR_BACKEND_VERSION, fill));
    tensor_loader *loader = tensor_loader_new(tensor_dataset_new(2, slowly_on_the_device, NULL, NULL),
                                              &(tensor_loader_options){.num_workers = 1});
    tensor_dict *batch;
    ASSERT_EQ(1, tensor_loader_next(loader, &batch));
    for (int naps = 0; naps < 2000 && TENSOR_ATOMIC_LOAD(&blocks) == 0; naps++)
        nap(1);
    tensor_shutdown();
    ASSERT_EQ(0, blocks_at_shutdown);
    PASS();
}

SUITE(backend) {
    isolate_tests();
    RUN_TEST(only_one_whole_backend_of_this_version_is_installed);
    RUN_TEST(ops_reach_its_kernels);
    RUN_TEST(what_it_lacks_is_an_error_that_names_it);
    RUN_TEST(it_shuts_down_after_the_workers_that_use_it);
}

TEST_PROGRAM(backend)
