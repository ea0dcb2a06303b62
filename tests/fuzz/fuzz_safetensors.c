/* A safetensors file is refused, or gives the same tensors copied, shared, and after a save. */
#include "target.h"

void try_input(const uint8_t *data, size_t size) {
    tensor_t *file = file_of(data, size, "", 0, 8);
    size_t bytes = (size_t)tensor_numel(file);
    tensor_dict *copied = tensor_load_safetensors_from_memory(tensor_data_ptr(file), bytes);
    if (!accepted(copied, "tensor_load_safetensors_from_memory: ")) return;

    tensor_t *saved = tensor_save_safetensors_to_memory(copied);
    tensor_dict *shared = tensor_load_safetensors_from_blob(tensor_data_ptr(file), bytes);
    REQUIRE(tensor_equal(saved, tensor_save_safetensors_to_memory(shared)));

    tensor_dict *again =
        tensor_load_safetensors_from_memory(tensor_data_ptr(saved), (size_t)tensor_numel(saved));
    REQUIRE(tensor_dict_count(again) == tensor_dict_count(copied));
    REQUIRE(tensor_dict_metadata_count(again) == tensor_dict_metadata_count(copied));
    REQUIRE(tensor_equal(saved, tensor_save_safetensors_to_memory(again)));
}
