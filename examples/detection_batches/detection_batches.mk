# It needs only a C compiler, so plain `make` builds it.

all: $(BUILD)/examples/detection_batches

$(BUILD)/examples/detection_batches: $(call example_objects,detection_batches) $(LIBRARY)
	$(LINK_EXAMPLE)
