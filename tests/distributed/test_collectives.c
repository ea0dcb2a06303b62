/* Collective calls among three processes, where the library starts MPI. */
#define _POSIX_C_SOURCE 200809L

#include "ranks.h"

#include <mpi.h>

static tensor_t *by_rank(const char *first, const char *second, const char *third, tensor_dtype dtype) {
    return tensor_literal(RANK == 0 ? first : RANK == 1 ? second : third, dtype);
}

static tensor_t *reduced(tensor_t *t, tensor_distributed_op op) {
    return tensor_distributed_all_reduce(t, op) ? t : NULL;
}

TEST init_divides_the_cores(void) {
    ASSERT_FALSE(tensor_distributed_is_initialized());
    ASSERT_FAILS(tensor_distributed_barrier(), TENSOR_ERROR_ARGUMENT, "call tensor_distributed_init first");
    ASSERT_FAILS(tensor_distributed_get_rank() + 1, TENSOR_ERROR_ARGUMENT, "get_rank: call tensor_dist");
    ASSERT(tensor_distributed_finalize());

    tensor_set_num_threads(7); /* mpirun binds no process here, so all three share all cores */
    ASSERT(tensor_distributed_init() && tensor_distributed_init() && tensor_distributed_is_initialized());
    ASSERT_EQ(2, tensor_get_num_threads());
    ASSERT_EQ(3, tensor_distributed_get_world_size());
    int rank = -1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ASSERT_EQ(rank, RANK);
    ASSERT_EQ(RANK, tensor_distributed_get_node_local_rank());
    PASS();
}

TEST a_barrier_waits_for_the_last(void) {
    MPI_Request request;
    int has_come = 0;
    if (RANK == 0) {
        ASSERT(tensor_distributed_barrier());
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else if (RANK == 1) {
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        for (double start = MPI_Wtime(); !has_come && MPI_Wtime() < start + 0.1;)
            MPI_Test(&request, &has_come, MPI_STATUS_IGNORE);
        tensor_distributed_barrier();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        tensor_distributed_barrier();
    }
    ASSERT_FALSE(has_come || tensor_error());
    PASS();
}

TEST each_op_in_each_dtype(void) {
    static const struct {
        tensor_distributed_op op;
        const char *result;
    } cases[] = {{TENSOR_DISTRIBUTED_SUM, "[6, 9, 0]"},
                 {TENSOR_DISTRIBUTED_PRODUCT, "[6, 0, 0]"},
                 {TENSOR_DISTRIBUTED_MIN, "[1, 0, 0]"},
                 {TENSOR_DISTRIBUTED_MAX, "[3, 5, 0]"}};
    for (int d = 0; d < COUNT_OF(all_dtypes); d++) {
        tensor_t *mine =
            tensor_to(by_rank("[1, 5, 0]", "[2, 0, 0]", "[3, 4, 0]", TENSOR_INT64), all_dtypes[d]);
        for (int i = 0; i < COUNT_OF(cases); i++)
            ASSERT_MATCH(tensor_to(int64s(cases[i].result), all_dtypes[d]),
                         reduced(tensor_clone(mine), cases[i].op), 0);
        if (tensor_is_floating_point(mine))
            ASSERT_TENSOR("[2, 3, 0]", all_dtypes[d], reduced(tensor_clone(mine), TENSOR_DISTRIBUTED_AVG));
        ASSERT(tensor_distributed_broadcast(mine, 2));
        ASSERT_MATCH(tensor_to(int64s("[3, 4, 0]"), all_dtypes[d]), mine, 0);
    }
    PASS();
}

TEST narrow_dtypes_wrap_or_round_once(void) {
    tensor_dims many = TENSOR_DIMS(1000); /* enough for vector loops */
    ASSERT_MATCH(tensor_full(many, 44, TENSOR_UINT8),
                 reduced(tensor_full(many, 100, TENSOR_UINT8), TENSOR_DISTRIBUTED_SUM), 0);
    ASSERT_MATCH(tensor_full(many, 24464, TENSOR_INT16),
                 reduced(tensor_full(many, 30000, TENSOR_INT16), TENSOR_DISTRIBUTED_SUM), 0);
    ASSERT_TENSOR("2050", TENSOR_FLOAT16,
                  reduced(by_rank("1", "2048", "1", TENSOR_FLOAT16), TENSOR_DISTRIBUTED_SUM));
    ASSERT_TENSOR("60000", TENSOR_FLOAT16,
                  reduced(tensor_literal("60000", TENSOR_FLOAT16), TENSOR_DISTRIBUTED_AVG));
    ASSERT_TENSOR("9007199254740993", TENSOR_INT64,
                  reduced(by_rank("9007199254740992", "-1", "2", TENSOR_INT64), TENSOR_DISTRIBUTED_SUM));
    PASS();
}

TEST strides_may_differ(void) {
    tensor_t *whole = tensor_zeros(TENSOR_DIMS(2, 6), TENSOR_FLOAT32);
    tensor_t *layouts[] = {tensor_zeros(TENSOR_DIMS(2, 3), TENSOR_FLOAT32), tensor_index(whole, ":, 1::2"),
                           tensor_T(tensor_zeros(TENSOR_DIMS(3, 2), TENSOR_FLOAT32))};
    tensor_t *mine = tensor_copy_(layouts[RANK], counting(TENSOR_DIMS(2, 3), TENSOR_FLOAT32));
    ASSERT_TENSOR("[[0, 3, 6], [9, 12, 15]]", TENSOR_FLOAT32, reduced(mine, TENSOR_DISTRIBUTED_SUM));
    ASSERT_TENSOR("[[0, 0, 0], [0, 0, 0]]", TENSOR_FLOAT32, tensor_index(whole, ":, ::2"));
    ASSERT_SHAPE(reduced(tensor_zeros(TENSOR_DIMS(0, 3), TENSOR_FLOAT32), TENSOR_DISTRIBUTED_SUM), 0, 3);
    PASS();
}

TEST a_tensor_may_span_buckets(void) {
    tensor_t *values = counting(TENSOR_DIMS(1, 3, 2100001), TENSOR_INT32);
    tensor_t *mine = RANK == 1 ? tensor_mT(tensor_contiguous(tensor_mT(values))) : tensor_clone(values);
    ASSERT(
        tensor_equal(tensor_add(values, tensor_add(values, values)), reduced(mine, TENSOR_DISTRIBUTED_SUM)));
    PASS();
}

TEST autograd_notices_the_write(void) {
    tensor_t *x = variable("[1, 2]");
    tensor_t *loss = tensor_sum(tensor_mul(x, x));
    ASSERT_TENSOR("[3, 6]", TENSOR_FLOAT64, reduced(x, TENSOR_DISTRIBUTED_SUM));
    ASSERT(tensor_is_leaf(x) && tensor_is_grad_enabled());
    ASSERT_FAILS(tensor_backward(loss), TENSOR_ERROR_AUTOGRAD, "");
    PASS();
}

TEST a_disagreement_fails_everywhere(void) {
    tensor_t *t = by_rank("[1, 2]", "[1, 2]", "[[1, 2]]", TENSOR_FLOAT32);
    ASSERT_FAILS(reduced(t, TENSOR_DISTRIBUTED_SUM), TENSOR_ERROR_ARGUMENT,
                 "tensor_distributed_all_reduce: rank 0 calls tensor_distributed_all_reduce for the sum of "
                 "float32 [2] on the CPU, but rank 2 calls tensor_distributed_all_reduce for the sum of "
                 "float32 [1, 2] on the CPU");
    t = tensor_flatten(t, 0, -1);
    ASSERT_FAILS(reduced(RANK == 1 ? tensor_int(t) : t, TENSOR_DISTRIBUTED_SUM), TENSOR_ERROR_ARGUMENT,
                 "int32");
    ASSERT_FAILS(reduced(t, RANK ? TENSOR_DISTRIBUTED_SUM : TENSOR_DISTRIBUTED_MAX), TENSOR_ERROR_ARGUMENT,
                 "maximum");
    ASSERT_FAILS(tensor_distributed_broadcast(t, RANK), TENSOR_ERROR_ARGUMENT, "from rank 1");
    ASSERT_FAILS(RANK == 1 ? tensor_distributed_barrier() : tensor_distributed_broadcast(t, 0),
                 TENSOR_ERROR_ARGUMENT, "but rank 1 calls tensor_distributed_barrier");
    ASSERT_TENSOR("[3, 6]", TENSOR_FLOAT32, reduced(t, TENSOR_DISTRIBUTED_SUM));
    PASS();
}

TEST one_ranks_mistake_fails_everywhere(void) {
    tensor_t *t = floats("[[1, 2], [3, 4]]");
    tensor_dict *saved = tensor_dict_new();
    tensor_dict_set(saved, "t", t);
    tensor_t *file = tensor_save_safetensors_to_memory(saved);
    tensor_dict *shared =
        tensor_load_safetensors_from_blob(tensor_data_ptr(file), (size_t)tensor_numel(file));
    tensor_t *mistakes[] = {tensor_dict_get(shared, "t"), tensor_expand(floats("1"), TENSOR_DIMS(2, 2)),
                            tensor_unfold(floats("[1, 2, 3]"), 0, 2, 1), NULL};
    const char *words[] = {"read-only", "share one element", "share one element", "NULL"};
    for (int i = 0; i < COUNT_OF(mistakes); i++)
        ASSERT_FAILS(reduced(RANK == 2 ? mistakes[i] : t, TENSOR_DISTRIBUTED_SUM), TENSOR_ERROR_ARGUMENT,
                     words[i]);
    ASSERT_FAILS(tensor_distributed_broadcast(t, RANK ? 0 : 3), TENSOR_ERROR_ARGUMENT, "no rank 3 among 3");
    ASSERT_FAILS(reduced(t, (tensor_distributed_op)9), TENSOR_ERROR_ARGUMENT,
                 "9 is no tensor_distributed_op");
    ASSERT_FAILS(reduced(int64s("[1]"), TENSOR_DISTRIBUTED_AVG), TENSOR_ERROR_DTYPE, "cannot average int64");
    ASSERT_TENSOR("[[1, 2], [3, 4]]", TENSOR_FLOAT32, t);
    PASS();
}

TEST leaving_early_strands_nobody(void) {
    for (int call = 0; call < 2 && RANK != 1; call++)
        ASSERT_FAILS(tensor_distributed_barrier(), TENSOR_ERROR_ARGUMENT,
                     "rank 1 calls tensor_distributed_finalize");
    ASSERT(tensor_distributed_finalize());
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    ASSERT(has_ended && !tensor_distributed_is_initialized());
    ASSERT_FAILS(tensor_distributed_init(), TENSOR_ERROR_ARGUMENT, "cannot restart");
    PASS();
}

SUITE(collectives) {
    isolate_tests();
    RUN_TEST(init_divides_the_cores);
    RUN_TEST(a_barrier_waits_for_the_last);
    RUN_TEST(each_op_in_each_dtype);
    RUN_TEST(narrow_dtypes_wrap_or_round_once);
    RUN_TEST(strides_may_differ);
    RUN_TEST(a_tensor_may_span_buckets);
    RUN_TEST(autograd_notices_the_write);
    RUN_TEST(a_disagreement_fails_everywhere);
    RUN_TEST(one_ranks_mistake_fails_everywhere);
    RUN_TEST(leaving_early_strands_nobody);
    tensor_distributed_finalize();
}

TEST_PROGRAM_IN_PROCESSES(3, collectives)
