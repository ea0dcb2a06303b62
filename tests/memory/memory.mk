# make test-memory: TENSOR_DEBUG, and a million training steps.

DEBUGGED := $(BUILD)/debugged
# Under TENSOR_DEBUG these also show that the library itself never uses a handle that it has released.
DEBUGGED_SUITES ?= autograd views functions module module_hooks module_cast optim dict loader checkpoints threads
DEBUGGED_TESTS := $(DEBUGGED)/memory/test_debug $(DEBUGGED_SUITES:%=$(DEBUGGED)/test_%)

.PHONY: test-memory

test-memory: $(DEBUGGED_TESTS) $(BUILD)/tests/memory/test_cache
	@sh tests/run.sh $^

# Unoptimised and portable, it compiles in a few seconds.
$(DEBUGGED)/tensor.o: $(JOINED)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -Werror -DTENSOR_DEBUG -DTENSOR_NO_SIMD -DTENSOR_IMPLEMENTATION -x c -c $< -o $@

$(DEBUGGED_TESTS): $(DEBUGGED)/%: $(BUILD)/tests/%.o $(BUILD)/tests/support.o $(DEBUGGED)/tensor.o
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/tests/memory/test_cache: %: %.o $(BUILD)/tests/support.o $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@
