# make image_folder: needs stb_image (Debian: libstb-dev).

.PHONY: image_folder
image_folder: $(BUILD)/examples/image_folder

$(BUILD)/examples/image_folder: $(call example_objects,image_folder) \
		$(patsubst %,$(BUILD)/objects/examples/resnet/%.o,model picture) $(LIBRARY)
	$(LINK_EXAMPLE) -lstb
