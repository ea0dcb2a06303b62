# make resnet: needs stb_image (Debian: libstb-dev).

RESNET := $(BUILD)/examples/resnet

.PHONY: resnet
resnet test-models: $(RESNET)

$(RESNET): $(call example_objects,resnet) $(LIBRARY)
	$(LINK_EXAMPLE) -lstb

# This suite of the model's layers plays a backend, so it sees the library's parts.
$(BUILD)/tests/test_vision_paths.o: INCLUDE := src
