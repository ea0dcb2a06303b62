/* Modules in two processes, in a program that starts MPI itself. */
#define _POSIX_C_SOURCE 200809L

#include "ranks.h"

#include <mpi.h>

static tensor_module *network(uint64_t seed) {
    tensor_manual_seed(seed);
    tensor_module *conv = tensor_nn_conv2d(1, 4, TENSOR_DIMS(3), NULL);
    tensor_module *last = tensor_nn_linear(64, 3, true);
    return tensor_nn_sequential(TENSOR_MODULES(conv, tensor_nn_relu(), tensor_nn_flatten(1, -1), last));
}

static bool states_match(const tensor_module *expected, const tensor_module *got, double tolerance) {
    tensor_dict *state = tensor_module_state_dict(expected);
    for (int64_t i = 0; i < tensor_dict_count(state); i++) {
        const char *name = tensor_dict_name(state, i);
        if (!tensors_match(tensor_dict_get(state, name), tensor_module_get(got, name), tolerance))
            return false;
    }
    return tensor_dict_count(state) > 0;
}

static tensor_module *train(tensor_module *model, tensor_dataset *data, int processes) {
    tensor_sampler *share =
        tensor_sampler_distributed(tensor_dataset_length(data), processes, RANK % processes, NULL);
    tensor_loader *loader =
        tensor_loader_new(data, &(tensor_loader_options){.batch_size = 16 / processes, .sampler = share});
    tensor_optim *sgd = tensor_optim_sgd(tensor_module_parameters(model), 0.05);
    tensor_optim_set(sgd, TENSOR_MOMENTUM, 0.9);
    for (int epoch = 0; epoch < 5; epoch++)
        for (tensor_dict *batch; tensor_loader_next(loader, &batch) == 1; tensor_release(batch)) {
            tensor_optim_zero_grad(sgd);
            tensor_t *logits = tensor_module_forward(model, tensor_dict_get(batch, "x"));
            tensor_backward(tensor_cross_entropy(logits, tensor_dict_get(batch, "y")));
            if (processes > 1) tensor_distributed_average_gradients(model);
            tensor_optim_step(sgd);
        }
    return tensor_error() ? NULL : model;
}

TEST two_ranks_match_one_process_with_the_doubled_batch(void) {
    tensor_dict *columns = tensor_dict_new();
    tensor_dict_set(columns, "x", tensor_randn(TENSOR_DIMS(64, 1, 6, 6), TENSOR_FLOAT32));
    tensor_dict_set(columns, "y", tensor_randint(0, 3, TENSOR_DIMS(64), TENSOR_INT64));
    tensor_dataset *data = tensor_dataset_from_tensors(columns);

    tensor_module *replica = network((uint64_t)RANK), *alone = train(network(0), data, 1);
    ASSERT(tensor_distributed_broadcast_module(replica, 0));
    tensor_t *way = tensor_sub(tensor_module_get(alone, "3.weight"), tensor_module_get(replica, "3.weight"));
    ASSERT(tensor_item(tensor_max(way)) > 0.1);
    ASSERT(states_match(alone, train(replica, data, 2), 1e-5));

    tensor_module *of_rank_1 = network(0);
    ASSERT(tensor_module_load_state_dict(of_rank_1, tensor_module_state_dict(replica), true));
    ASSERT(tensor_distributed_broadcast_module(of_rank_1, 1));
    ASSERT(states_match(of_rank_1, replica, 0));
    PASS();
}

static tensor_module *with_statistics(int batches) {
    tensor_module *norm = tensor_nn_batch_norm1d(3, NULL);
    for (int i = 0; i < batches; i++)
        tensor_module_forward(norm, counting(TENSOR_DIMS(4, 3), TENSOR_FLOAT32));
    return norm;
}

TEST a_broadcast_takes_buffers_along(void) {
    tensor_module *norm = with_statistics(RANK == 1 ? 2 : 0);
    ASSERT(tensor_distributed_broadcast_module(norm, 1));
    ASSERT(states_match(with_statistics(2), norm, 0));
    PASS();
}

static tensor_t *parameter(tensor_module *m, const char *name, int64_t size, tensor_dtype dtype) {
    tensor_t *t = tensor_zeros(TENSOR_DIMS(size), dtype);
    return tensor_module_register_parameter(m, name, t) ? t : NULL;
}

TEST a_missing_gradient_counts_as_zeros(void) {
    tensor_module *m = tensor_module_new("Branches", NULL, NULL, NULL);
    tensor_t *both = parameter(m, "both", 2, TENSOR_FLOAT32),
             *neither = parameter(m, "neither", 2, TENSOR_FLOAT32);
    tensor_t *one = parameter(m, "one", 2, TENSOR_FLOAT32),
             *frozen = parameter(m, "frozen", 2, TENSOR_FLOAT32);
    tensor_requires_grad_(frozen, false);
    ASSERT(tensor_distributed_average_gradients(m));
    ASSERT_EQ(TENSOR_NONE, tensor_grad(both));

    tensor_set_grad(both, floats(RANK ? "[3, 6]" : "[1, 2]"));
    if (RANK == 1) tensor_set_grad(one, floats("[8, 10]"));
    ASSERT(tensor_distributed_average_gradients(m));
    ASSERT_TENSOR("[2, 4]", TENSOR_FLOAT32, tensor_grad(both));
    ASSERT_TENSOR("[4, 5]", TENSOR_FLOAT32, tensor_grad(one));
    ASSERT(tensor_grad(neither) == TENSOR_NONE && tensor_grad(frozen) == TENSOR_NONE);
    PASS();
}

TEST gradients_of_any_sizes_and_dtypes_find_their_places(void) {
    static const struct {
        const char *name;
        int64_t size;
        tensor_dtype dtype;
    } members[] = {{"a", 3, TENSOR_FLOAT32},       {"b", 0, TENSOR_FLOAT32},  {"c", 3000000, TENSOR_FLOAT32},
                   {"d", 5000000, TENSOR_FLOAT32}, {"e", 2, TENSOR_BFLOAT16}, {"f", 5, TENSOR_FLOAT64}};
    tensor_module *m = tensor_module_new("Mixed", NULL, NULL, NULL);
    for (int i = 0; i < COUNT_OF(members); i++) {
        tensor_t *t = parameter(m, members[i].name, members[i].size, members[i].dtype);
        tensor_set_grad(t,
                        tensor_add(counting(tensor_shape(t), members[i].dtype), tensor_scalar(2 * i * RANK)));
    }
    ASSERT(tensor_distributed_average_gradients(m));
    for (int i = 0; i < COUNT_OF(members); i++) {
        tensor_t *grad = tensor_grad(tensor_module_get(m, members[i].name));
        ASSERT(
            tensor_equal(tensor_add(counting(tensor_shape(grad), members[i].dtype), tensor_scalar(i)), grad));
    }
    PASS();
}

TEST different_models_are_an_error(void) {
    ASSERT_FAILS(tensor_distributed_average_gradients(tensor_nn_linear(2, 3, RANK == 0)),
                 TENSOR_ERROR_ARGUMENT,
                 "2 tensors and 9 elements, but rank 1 calls tensor_distributed_average_gradients with a "
                 "module of 1 tensors and 6 elements");
    ASSERT_FAILS(tensor_distributed_broadcast_module(tensor_nn_linear(2 + RANK, 3 - RANK, false), 0),
                 TENSOR_ERROR_ARGUMENT, "but rank 1 has other names, shapes, dtypes or devices");
    ASSERT_FAILS(tensor_distributed_average_gradients(tensor_module_requires_grad_(network(0), RANK == 0)),
                 TENSOR_ERROR_ARGUMENT, "module of 0 tensors");
    ASSERT_FAILS(tensor_distributed_average_gradients(RANK ? NULL : network(0)), TENSOR_ERROR_ARGUMENT,
                 "NULL");
    ASSERT_FAILS(tensor_distributed_broadcast_module(network(0), -1), TENSOR_ERROR_ARGUMENT, "no rank -1");
    ASSERT(tensor_distributed_barrier());
    PASS();
}

TEST more_elements_than_mpi_can_count(void) {
    if (getenv("SMALL_TENSORS_ONLY"))
        SKIPm("SMALL_TENSORS_ONLY is set, and this takes 2 GiB in each process");
    int64_t count = ((int64_t)1 << 31) + 3;
    tensor_t *t = tensor_empty(TENSOR_DIMS(count), TENSOR_UINT8);
    tensor_t *marks = tensor_index(t, "2::%d", 1 << 20), *pattern = counting(TENSOR_DIMS(2049), TENSOR_INT64);
    tensor_copy_(marks, RANK == 0 ? pattern : tensor_bitwise_not(pattern));
    ASSERT(tensor_distributed_broadcast(t, 0));
    ASSERT(tensor_equal(tensor_byte(pattern), marks));
    PASS();
}

TEST the_programs_own_mpi_goes_on(void) {
    ASSERT(tensor_distributed_finalize());
    int processes = 1;
    ASSERT_EQ(MPI_SUCCESS, MPI_Allreduce(MPI_IN_PLACE, &processes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    ASSERT_EQ(2, processes);

    setenv("TENSOR_NUM_THREADS", "4", 1);
    tensor_set_num_threads(4);
    ASSERT(tensor_distributed_init() && tensor_distributed_barrier());
    ASSERT_EQ(4, tensor_get_num_threads());
    PASS();
}

SUITE(replicas) {
    int granted;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted);
    tensor_distributed_init();
    isolate_tests();
    RUN_TEST(two_ranks_match_one_process_with_the_doubled_batch);
    RUN_TEST(a_broadcast_takes_buffers_along);
    RUN_TEST(a_missing_gradient_counts_as_zeros);
    RUN_TEST(gradients_of_any_sizes_and_dtypes_find_their_places);
    RUN_TEST(different_models_are_an_error);
    RUN_TEST(more_elements_than_mpi_can_count);
    RUN_TEST(the_programs_own_mpi_goes_on);
    tensor_distributed_finalize();
    MPI_Finalize();
}

TEST_PROGRAM_IN_PROCESSES(2, replicas)
