/* DLPack, as another library sees it: the structs are declared here, after tensor.h, as the standard has
 * them. */
#include "support.h"

#include <pthread.h>

typedef struct {
    void *data;
    struct {
        int32_t device_type, device_id;
    } device;
    int32_t ndim;
    struct {
        uint8_t code, bits;
        uint16_t lanes;
    } dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} DLTensor;

typedef struct DLManagedTensor {
    DLTensor dl_tensor;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensor *self);
} DLManagedTensor;

typedef struct DLManagedTensorVersioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    DLTensor dl_tensor;
} DLManagedTensorVersioned;

static int16_t elements[7];
static int64_t sizes[2];
static int deletions;

static void count_deletion(DLManagedTensorVersioned *self) {
    (void)self;
    deletions++;
}

/* [[1, 2, 3], [4, 5, 6]], one element into its buffer. */
static DLManagedTensorVersioned foreign_matrix(void) {
    for (int16_t i = 0; i < 7; i++)
        elements[i] = i;
    sizes[0] = 2;
    sizes[1] = 3;
    deletions = 0;
    return (DLManagedTensorVersioned){
        {1, 3}, NULL, count_deletion, 0, {elements, {1, 0}, 2, {0, 16, 1}, sizes, NULL, 2}};
}

TEST an_export_describes_a_view(void) {
    tensor_t *view = tensor_index(tensor_T(counting(TENSOR_DIMS(3, 4), TENSOR_FLOAT32)), "1:, ::2");
    DLManagedTensorVersioned *managed = tensor_to_dlpack(view);
    const DLTensor *seen = &managed->dl_tensor;
    ASSERT(managed->version.major == 1 && managed->flags == 0);
    ASSERT(seen->device.device_type == 1 && seen->device.device_id == 0 && seen->ndim == 2);
    ASSERT(seen->shape[0] == 3 && seen->shape[1] == 2 && seen->strides[0] == 1 && seen->strides[1] == 8);
    ASSERT_EQ(tensor_data_ptr(view), (char *)seen->data + seen->byte_offset);
    managed->deleter(managed);
    PASS();
}

TEST every_dtype_crosses_both_ways(void) {
    const uint8_t codes[10][2] = {{6, 8},  {1, 8},  {0, 8},  {0, 16}, {0, 32},
                                  {0, 64}, {2, 16}, {4, 16}, {2, 32}, {2, 64}};
    const char *literals[] = {"[[1, 0], [0, 1]]", "1", "[[], []]"};
    for (int i = 0; i < COUNT_OF(all_dtypes); i++) {
        for (int j = 0; j < COUNT_OF(literals); j++) {
            tensor_t *t = tensor_literal(literals[j], all_dtypes[i]);
            DLManagedTensor *legacy = tensor_to_dlpack_legacy(t);
            ASSERT(legacy->dl_tensor.dtype.code == codes[i][0] &&
                   legacy->dl_tensor.dtype.bits == codes[i][1]);
            ASSERT_MATCH(t, tensor_from_dlpack_legacy(legacy), 0);
            ASSERT_MATCH(t, tensor_from_dlpack(tensor_to_dlpack(t)), 0);
        }
    }
    PASS();
}

static void *delete_export(void *argument) {
    DLManagedTensorVersioned *managed = argument;
    managed->deleter(managed);
    return NULL;
}

TEST an_export_outlives_its_tensor_and_ends_on_any_thread(void) {
    SKIP_WITHOUT_THREADS();
    size_t before = tensor_memory_stats(TENSOR_CPU).live_bytes;
    tensor_scope scope = tensor_scope_begin();
    DLManagedTensorVersioned *managed = tensor_to_dlpack(tensor_full(TENSOR_DIMS(1000), 7, TENSOR_FLOAT64));
    tensor_scope_end(scope);
    ASSERT(tensor_memory_stats(TENSOR_CPU).live_bytes >= before + 8000);
    ASSERT_EQ(7, ((double *)managed->dl_tensor.data)[999]);
    pthread_t other;
    ASSERT_EQ(0, pthread_create(&other, NULL, delete_export, managed));
    pthread_join(other, NULL);
    ASSERT_EQ(before, tensor_memory_stats(TENSOR_CPU).live_bytes);
    PASS();
}

TEST an_import_shares_memory_until_its_last_view_goes(void) {
    DLManagedTensorVersioned managed = foreign_matrix();
    tensor_t *t = tensor_from_dlpack(&managed);
    tensor_t *row = tensor_select(t, 0, 1);
    ASSERT_TENSOR("[[1, 2, 3], [4, 5, 6]]", TENSOR_INT16, t);
    tensor_release(t);
    ASSERT(tensor_fill_(row, 9) && elements[4] == 9 && deletions == 0);
    tensor_release(row);
    ASSERT_EQ(1, deletions);

    managed.deleter = NULL;
    sizes[0] = 1;
    managed.dl_tensor.strides = (int64_t[]){-3, 2};
    t = tensor_from_dlpack(&managed);
    ASSERT_TENSOR("[[1, 3, 9]]", TENSOR_INT16, t);
    tensor_release(t);
    PASS();
}

TEST read_only_memory_stays_so(void) {
    static DLManagedTensorVersioned managed;
    managed = foreign_matrix();
    managed.flags = 1;
    tensor_t *t = tensor_from_dlpack(&managed);
    ASSERT_FAILS(tensor_zero_(tensor_T(t)), TENSOR_ERROR_ARGUMENT, "read-only");
    ASSERT_FAILS(tensor_random_(t, 0, 9), TENSOR_ERROR_ARGUMENT, "read-only");
    ASSERT_FAILS(tensor_to_dlpack_legacy(t), TENSOR_ERROR_ARGUMENT, "read-only");
    DLManagedTensorVersioned *again = tensor_to_dlpack(t);
    ASSERT(again->flags == 1 && elements[1] == 1);
    again->deleter(again);
    PASS();
}

TEST a_refused_import_stays_the_callers(void) {
    DLManagedTensorVersioned cases[8];
    for (int i = 0; i < COUNT_OF(cases); i++)
        cases[i] = foreign_matrix();
    cases[0].version.major = 2;
    ASSERT_FAILS(tensor_from_dlpack(&cases[0]), TENSOR_ERROR_FORMAT, "version 2.3");
    cases[1].dl_tensor.dtype.code = 1;
    ASSERT_FAILS(tensor_from_dlpack(&cases[1]), TENSOR_ERROR_DTYPE, "code 1 with 16 bits");
    cases[2].dl_tensor.dtype.lanes = 4;
    ASSERT_FAILS(tensor_from_dlpack(&cases[2]), TENSOR_ERROR_DTYPE, "4 lanes");
    cases[3].dl_tensor.strides = (int64_t[]){3, -1};
    ASSERT_FAILS(tensor_from_dlpack(&cases[3]), TENSOR_ERROR_ARGUMENT, "dimension 1 has a negative stride");
    cases[4].dl_tensor.device.device_type = 8;
    ASSERT_FAILS(tensor_from_dlpack(&cases[4]), TENSOR_ERROR_DEVICE, "device type 8");
    cases[5].dl_tensor.byte_offset = 1;
    ASSERT_FAILS(tensor_from_dlpack(&cases[5]), TENSOR_ERROR_ARGUMENT, "aligned");
    cases[6].dl_tensor.ndim = 17;
    ASSERT_FAILS(tensor_from_dlpack(&cases[6]), TENSOR_ERROR_SHAPE, "17");
    cases[7].dl_tensor.data = NULL;
    ASSERT_FAILS(tensor_from_dlpack(&cases[7]), TENSOR_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(tensor_from_dlpack(tensor_to_dlpack(NULL)), TENSOR_ERROR_ARGUMENT, "NULL");
    ASSERT_EQ(0, deletions);
    PASS();
}

SUITE(dlpack) {
    isolate_tests();
    RUN_TEST(an_export_describes_a_view);
    RUN_TEST(every_dtype_crosses_both_ways);
    RUN_TEST(an_export_outlives_its_tensor_and_ends_on_any_thread);
    RUN_TEST(an_import_shares_memory_until_its_last_view_goes);
    RUN_TEST(read_only_memory_stays_so);
    RUN_TEST(a_refused_import_stays_the_callers);
}

TEST_PROGRAM(dlpack)
