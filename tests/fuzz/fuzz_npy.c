/* An npy file is refused, or its array survives a save and another load. */
#include "target.h"

void try_input(const uint8_t *data, size_t size) {
    tensor_t *file = file_of(data, size, "\x93NUMPY\2\0", 8, 4);
    tensor_t *t = tensor_load_npy_from_memory(tensor_data_ptr(file), (size_t)tensor_numel(file));
    if (!accepted(t, "tensor_load_npy_from_memory: ")) return;
    REQUIRE(tensor_numel(t) * tensor_element_size(t) < tensor_numel(file));

    tensor_t *saved = tensor_save_npy_to_memory(t);
    tensor_t *again = tensor_load_npy_from_memory(tensor_data_ptr(saved), (size_t)tensor_numel(saved));
    REQUIRE(tensor_dtype_of(again) == tensor_dtype_of(t));
    REQUIRE(tensor_equal(tensor_nan_to_num(again), tensor_nan_to_num(t)));
}
