# make resnet: needs stb_image (Debian: libstb-dev).

RESNET := $(BUILD)/examples/resnet

.PHONY: resnet
resnet test-models: $(RESNET)

$(RESNET): $(call example_objects,resnet) $(LIBRARY)
	$(LINK_EXAMPLE) -lstb
