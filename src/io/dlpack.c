/* DLPack. The structs here have the layout of the standard's under names of our own, so that they cannot
 * clash with dlpack.h. They cross by memcpy, since the user's code sees the same bytes as the other types. */
#include "io/api/dlpack.h"

#include "core/backend.h"
#include "core/capture.h"
#include "ops/creation.h"

#define TENSOR_DLPACK_MAJOR 1
#define TENSOR_DLPACK_MINOR 0
#define TENSOR_DLPACK_READ_ONLY 1u

enum { TENSOR_DLPACK_CPU = 1, TENSOR_DLPACK_CUDA = 2, TENSOR_DLPACK_PINNED = 3 };
enum {
    TENSOR_DLPACK_INT = 0,
    TENSOR_DLPACK_UINT = 1,
    TENSOR_DLPACK_FLOAT = 2,
    TENSOR_DLPACK_BFLOAT = 4,
    TENSOR_DLPACK_BOOL = 6
};

typedef struct {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL means contiguous */
    uint64_t byte_offset;
} tensor_dlpack_array;

typedef struct {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    tensor_dlpack_array array;
} tensor_dlpack_versioned;

typedef struct {
    tensor_dlpack_array array;
    void *manager;
    void (*deleter)(struct DLManagedTensor *self);
} tensor_dlpack_legacy;

static uint8_t tensor_dlpack_code(tensor_dtype dtype) {
    if (dtype == TENSOR_BOOL) return TENSOR_DLPACK_BOOL;
    if (dtype == TENSOR_UINT8) return TENSOR_DLPACK_UINT;
    if (dtype == TENSOR_BFLOAT16) return TENSOR_DLPACK_BFLOAT;
    return dtype & TENSOR_FLOATS ? TENSOR_DLPACK_FLOAT : TENSOR_DLPACK_INT;
}

/* ---- Export ---- */

/* It holds the storage and not the tensor, whose data a module's cast replaces. */
typedef struct {
    tensor_counted counted;
    tensor_storage *storage;
    tensor_dims shape, strides;
    union {
        tensor_dlpack_versioned versioned;
        tensor_dlpack_legacy legacy;
    } managed;
} tensor_loan;

static void tensor_loan_destroy(tensor_counted *self) {
    tensor_counted_drop(&((tensor_loan *)self)->storage->counted);
}

static const tensor_kind tensor_loan_kind = {"DLPack tensor", tensor_loan_destroy};

static void tensor_end_loan(void *managed) {
    if (managed) tensor_counted_drop((tensor_counted *)((char *)managed - offsetof(tensor_loan, managed)));
}

static void tensor_end_versioned_loan(struct DLManagedTensorVersioned *managed) {
    tensor_end_loan(managed);
}

static void tensor_end_legacy_loan(struct DLManagedTensor *managed) {
    tensor_end_loan(managed);
}

/* The structs cannot name a stream, so the elements must be final before they are lent. */
static bool tensor_finish_writes(tensor_device device) {
    const tensor_backend *backend = tensor_backend_of(device);
    if (!backend->synchronize) return true;
    int stream = backend->get_stream ? backend->get_stream(device) : TENSOR_EVERY_STREAM;
    return tensor_check_not_capturing() && backend->synchronize(device, stream);
}

static tensor_loan *tensor_begin_loan(const tensor_t *t, tensor_dlpack_array *described) {
    if (!tensor_finish_writes(tensor_array_of(t)->device)) return NULL;
    tensor_loan *loan = (tensor_loan *)tensor_counted_new(&tensor_loan_kind, sizeof(tensor_loan));
    if (!loan) return NULL;
    const tensor_array *array = tensor_array_of(t);
    loan->storage = tensor_body_of(t)->storage;
    tensor_counted_hold(&loan->storage->counted);
    tensor_dims_assign(&loan->shape, &array->shape);
    tensor_dims_assign(&loan->strides, &array->strides);

    described->data = tensor_body_of(t)->numel > 0 ? array->data : NULL;
    described->device_type = array->device == TENSOR_CPU ? TENSOR_DLPACK_CPU : TENSOR_DLPACK_CUDA;
    described->device_id = array->device == TENSOR_CPU ? 0 : tensor_device_number(array->device) - 1;
    described->ndim = array->shape.count;
    described->code = tensor_dlpack_code(array->dtype);
    described->bits = (uint8_t)(8 * tensor_dtype_bytes(array->dtype));
    described->lanes = 1;
    described->shape = loan->shape.at;
    described->strides = loan->strides.at;
    described->byte_offset = 0;
    return loan;
}

static void *tensor_lend_versioned(const tensor_t *t) {
    tensor_dlpack_versioned managed = {
        TENSOR_DLPACK_MAJOR, TENSOR_DLPACK_MINOR, NULL, tensor_end_versioned_loan, 0, TENSOR_ZEROED};
    tensor_loan *loan = tensor_valid(t) ? tensor_begin_loan(t, &managed.array) : NULL;
    if (!loan) return NULL;
    managed.manager = loan;
    if (loan->storage->is_read_only) managed.flags = TENSOR_DLPACK_READ_ONLY;
    return memcpy(&loan->managed, &managed, sizeof managed);
}

static void *tensor_lend_legacy(const tensor_t *t) {
    if (!tensor_valid(t)) return NULL;
    if (tensor_body_of(t)->storage->is_read_only)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "the legacy struct cannot say that the tensor is "
                                                  "read-only; use tensor_to_dlpack or tensor_clone");
    tensor_dlpack_legacy managed = {TENSOR_ZEROED, NULL, tensor_end_legacy_loan};
    tensor_loan *loan = tensor_begin_loan(t, &managed.array);
    if (!loan) return NULL;
    managed.manager = loan;
    return memcpy(&loan->managed, &managed, sizeof managed);
}

/* The results are not handles, so they do not pass through the frame. */

struct DLManagedTensorVersioned *tensor_to_dlpack(const tensor_t *t) {
    tensor_enter(__func__);
    void *managed = tensor_lend_versioned(t);
    tensor_leave(NULL);
    return (struct DLManagedTensorVersioned *)managed;
}

struct DLManagedTensor *tensor_to_dlpack_legacy(const tensor_t *t) {
    tensor_enter(__func__);
    void *managed = tensor_lend_legacy(t);
    tensor_leave(NULL);
    return (struct DLManagedTensor *)managed;
}

/* ---- Import ---- */

static bool tensor_borrow_dtype(const tensor_dlpack_array *from, tensor_dtype *dtype) {
    for (*dtype = TENSOR_BOOL; *dtype & TENSOR_ALL_DTYPES; *dtype <<= 1)
        if (from->code == tensor_dlpack_code(*dtype) && from->bits == 8 * tensor_dtype_bytes(*dtype) &&
            from->lanes == 1)
            return true;
    return TENSOR_REFUSE(TENSOR_ERROR_DTYPE,
                         "no dtype matches DLPack's type code %d with %d bits and %d lanes; cast it first",
                         from->code, from->bits, from->lanes);
}

static bool tensor_borrow_device(const tensor_dlpack_array *from, tensor_device *device) {
    *device = TENSOR_CPU;
    if (from->device_type == TENSOR_DLPACK_CPU || from->device_type == TENSOR_DLPACK_PINNED) return true;
    if (from->device_type != TENSOR_DLPACK_CUDA)
        return TENSOR_REFUSE(TENSOR_ERROR_DEVICE,
                             "DLPack's device type %d is not supported; move it to the CPU first",
                             (int)from->device_type);
    *device = tensor_cuda_device(from->device_id);
    return tensor_check_device(*device);
}

static bool tensor_borrow_layout(const tensor_dlpack_array *from, tensor_array *array) {
    array->shape.count = from->ndim;
    if (!tensor_check_dims(&array->shape)) return false;
    if (from->ndim > 0 && !from->shape) return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the shape is NULL");
    for (int axis = 0; axis < from->ndim; axis++)
        array->shape.at[axis] = from->shape[axis];
    if (!tensor_check_shape(&array->shape)) return false;

    tensor_contiguous_strides(&array->shape, &array->strides);
    bool is_empty = tensor_dims_product(&array->shape) == 0;
    for (int axis = 0; from->strides && axis < from->ndim; axis++) {
        /* A stride that is never taken may be anything. */
        if (from->strides[axis] >= 0)
            array->strides.at[axis] = from->strides[axis];
        else if (!is_empty && array->shape.at[axis] > 1)
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                                 "dimension %d has a negative stride; make a contiguous copy first", axis);
    }
    return true;
}

static tensor_t *tensor_borrow(const tensor_dlpack_array *from, void *managed, tensor_destroy_fn *give_back) {
    tensor_array array = TENSOR_ZEROED;
    if (!tensor_borrow_dtype(from, &array.dtype) || !tensor_borrow_device(from, &array.device) ||
        !tensor_borrow_layout(from, &array))
        return NULL;
    if (from->data) array.data = (char *)from->data + from->byte_offset;
    tensor_t *t = tensor_wrap_memory(&array);
    if (t) tensor_set_owner(t, managed, give_back);
    return t;
}

static void tensor_give_back_versioned(void *managed) {
    tensor_dlpack_versioned copy;
    memcpy(&copy, managed, sizeof copy);
    if (copy.deleter) copy.deleter((struct DLManagedTensorVersioned *)managed);
}

static void tensor_give_back_legacy(void *managed) {
    tensor_dlpack_legacy copy;
    memcpy(&copy, managed, sizeof copy);
    if (copy.deleter) copy.deleter((struct DLManagedTensor *)managed);
}

static tensor_t *tensor_borrow_versioned(void *managed) {
    /* Under another major version, nothing past the deleter may be read. */
    tensor_dlpack_versioned copy;
    memcpy(&copy, managed, offsetof(tensor_dlpack_versioned, manager));
    if (copy.major != TENSOR_DLPACK_MAJOR)
        return TENSOR_FAIL(TENSOR_ERROR_FORMAT,
                           "DLPack version %" PRIu32 ".%" PRIu32 " is not supported, only %d.x", copy.major,
                           copy.minor, TENSOR_DLPACK_MAJOR);
    memcpy(&copy, managed, sizeof copy);
    tensor_t *t = tensor_borrow(&copy.array, managed, tensor_give_back_versioned);
    if (t) tensor_body_of(t)->storage->is_read_only = copy.flags & TENSOR_DLPACK_READ_ONLY;
    return t;
}

static tensor_t *tensor_borrow_legacy(void *managed) {
    tensor_dlpack_legacy copy;
    memcpy(&copy, managed, sizeof copy);
    return tensor_borrow(&copy.array, managed, tensor_give_back_legacy);
}

static tensor_t *tensor_borrow_nothing(void) {
    tensor_raise_null(tensor_loan_kind.name);
    return NULL;
}

tensor_t *tensor_from_dlpack(struct DLManagedTensorVersioned *managed) {
    return TENSOR_CALL(managed ? tensor_borrow_versioned(managed) : tensor_borrow_nothing());
}

tensor_t *tensor_from_dlpack_legacy(struct DLManagedTensor *managed) {
    return TENSOR_CALL(managed ? tensor_borrow_legacy(managed) : tensor_borrow_nothing());
}
