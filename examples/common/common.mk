# The objects of the example in examples/NAME, with those that the examples share:
#
#   $(BUILD)/examples/NAME: $(call example_objects,NAME) $(LIBRARY)
#   	$(LINK_EXAMPLE) -lz

example_objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard examples/$(1)/*.c examples/common/*.c))
LINK_EXAMPLE = @mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@
