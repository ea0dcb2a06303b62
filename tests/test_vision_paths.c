/* A network of every vision layer: on a backend without the optional kernels, and with memory running out. */
#include "core/host.h"
#include "support.h"

static const tensor_host *host;

static void *allocate(tensor_device device, size_t bytes, void **ticket) {
    (void)device;
    *ticket = NULL;
    void *block = malloc(bytes + 1);
    if (!block) host->raise(TENSOR_ERROR_MEMORY, "no room for %zu bytes", bytes);
    return block;
}

static void deallocate(tensor_device device, void *block, size_t bytes, void *ticket) {
    (void)device, (void)bytes, (void)ticket;
    free(block);
}

static bool fill_required_slots(tensor_backend *backend, const tensor_host *given) {
    host = given;
    *backend = *given->cpu;
    backend->allocate = allocate;
    backend->deallocate = deallocate;
#define EMPTY_SLOT(name) backend->name = NULL;
    TENSOR_OPTIONAL_KERNELS(EMPTY_SLOT)
    return true;
}

static tensor_module *network(tensor_options options) {
    tensor_conv_options padded = {
        .stride = TENSOR_DIMS(1, 2), .padding = TENSOR_DIMS(2), .dilation = TENSOR_DIMS(2)};
    tensor_conv_options depthwise = {.groups = 6, .same_padding = true, .padding_mode = TENSOR_PAD_REFLECT};
    tensor_conv_transpose_options doubling = {.stride = TENSOR_DIMS(2), .groups = 2};
    tensor_max_pool_options overlapping = {.stride = TENSOR_DIMS(2), .padding = TENSOR_DIMS(1)};
    tensor_avg_pool_options partial = {.ceil_mode = true};
    tensor_interpolate_options larger = {.scale_factor = {1.5}, .mode = TENSOR_INTERPOLATE_BILINEAR};
    tensor_manual_seed(1);
    return tensor_module_to(
        tensor_nn_sequential(TENSOR_MODULES(
            tensor_nn_conv2d(3, 6, TENSOR_DIMS(3), &padded), tensor_nn_batch_norm2d(6, NULL),
            tensor_nn_conv2d(6, 6, TENSOR_DIMS(2), &depthwise),
            tensor_nn_max_pool2d(TENSOR_DIMS(3), &overlapping),
            tensor_nn_conv_transpose2d(6, 4, TENSOR_DIMS(3), &doubling), tensor_nn_group_norm(2, 4, NULL),
            tensor_nn_avg_pool2d(TENSOR_DIMS(2), &partial), tensor_nn_upsample(&larger),
            tensor_nn_adaptive_max_pool2d(TENSOR_DIMS(4)), tensor_nn_layer_norm(TENSOR_DIMS(4, 4), NULL),
            tensor_nn_unfold(TENSOR_DIMS(2), NULL), tensor_nn_fold(TENSOR_DIMS(4), TENSOR_DIMS(2), NULL),
            tensor_nn_adaptive_avg_pool2d(TENSOR_DIMS(3)))),
        options);
}

/* The output and every gradient, as one vector on the CPU. */
static tensor_t *outcome(const tensor_t *given, tensor_device device) {
    tensor_module *layers = network(TENSOR_FLOAT64 | device);
    tensor_t *x = tensor_requires_grad_(tensor_detach(tensor_to(given, device)), true);
    tensor_t *y = tensor_module_forward(layers, x);
    if (!tensor_backward(tensor_sum(tensor_sin(y)))) return NULL;
    tensor_t *all = tensor_cat(TENSOR_LIST(tensor_ravel(y), tensor_ravel(tensor_grad(x))), 0);
    tensor_dict *parameters = tensor_module_parameters(layers);
    for (int64_t i = 0; all && i < tensor_dict_count(parameters); i++)
        all = tensor_cat(TENSOR_LIST(all, tensor_ravel(tensor_grad(
                                              tensor_dict_get(parameters, tensor_dict_name(parameters, i))))),
                         0);
    return parameters ? tensor_cpu(all) : NULL;
}

TEST compositions_agree_with_the_fused_kernels(void) {
    ASSERT(tensor_install_backend("required slots", TENSOR_BACKEND_VERSION, fill_required_slots));
    tensor_t *x = tensor_randn(TENSOR_DIMS(2, 3, 11, 20), TENSOR_FLOAT64), *expected = outcome(x, TENSOR_CPU);
    ASSERT_MATCH(expected, outcome(x, TENSOR_CUDA), 1e-10);
    x = tensor_movedim(tensor_contiguous(tensor_movedim(x, TENSOR_DIMS(1), TENSOR_DIMS(3))), TENSOR_DIMS(3),
                       TENSOR_DIMS(1));
    ASSERT_MATCH(expected, outcome(x, TENSOR_CUDA), 1e-10);
    ASSERT_MATCH(expected, outcome(x, TENSOR_CPU), 1e-10);
    PASS();
}

TEST running_out_of_memory_anywhere_is_an_error(void) {
    tensor_t *x = tensor_randn(TENSOR_DIMS(1, 3, 5, 8), TENSOR_FLOAT64), *expected = outcome(x, TENSOR_CPU);
    for (long allowed = 0;; allowed++) {
        tensor_scope attempt = tensor_scope_begin();
        fail_allocation(allowed);
        tensor_t *found = outcome(x, TENSOR_CPU);
        fail_allocation(-1);
        if (found)
            ASSERT_MATCH(expected, found, 0);
        else
            ASSERT(error_matches(TENSOR_ERROR_MEMORY, "memory"));
        tensor_scope_end(attempt);
        if (found) PASS();
    }
}

SUITE(vision_paths) {
    isolate_tests();
    RUN_TEST(running_out_of_memory_anywhere_is_an_error);
    RUN_TEST(compositions_agree_with_the_fused_kernels);
}

TEST_PROGRAM(vision_paths)
