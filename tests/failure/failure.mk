# What must never take the host down. These need Linux, and find most with SANITIZE=1.
#
#   make test-failure     bad arguments, failed allocations, threads and writes
#   make test-arguments   only the first; ONLY='tensor_conv*' picks functions, and WALK=5000 looks for longer

FAILURE := $(BUILD)/tests/failure
FAILURE_SUITES := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/failure/test_*.c))
ARGUMENT_PARTS := arguments budget callbacks calls fingerprint hints kinds makers objects recipe trial uses

.PHONY: test-failure test-arguments

test-failure: $(FAILURE_SUITES) $(FAILURE)/arguments
	@sh tests/run.sh $^

test-arguments: $(FAILURE)/arguments
	@$< '$(or $(ONLY),*)' $(WALK)

# The first command checks that a type without a kind is refused.
$(FAILURE)/calls.c: tests/failure/calls.awk tests/failure/kinds.c $(HEADER) $(wildcard src/*/api/*.h)
	@mkdir -p $(@D)
	@! echo 'extern void tensor_new_call(float unknown);' | awk -f $< tests/failure/kinds.c - > /dev/null 2>&1
	@$(CC) -std=c99 -E -P -I$(INCLUDE) $(INCLUDE)/tensor.h | awk -f $< tests/failure/kinds.c - > $@

# It only passes arguments on, so it is spared the time that optimisation and the sanitizers take.
$(FAILURE)/calls.o: $(FAILURE)/calls.c tests/failure/calls.h
	@$(CC) $(WARNINGS) -Wno-format-security -I$(INCLUDE) -Itests/failure -c $< -o $@

$(FAILURE)/arguments: $(ARGUMENT_PARTS:%=$(FAILURE)/%.o) $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(FAILURE)/test_memory: $(FAILURE)/budget.o $(FAILURE)/fingerprint.o
$(FAILURE)/test_claims: $(FAILURE)/budget.o
$(FAILURE)/test_system: LDFLAGS += $(foreach name,pthread_create fopen fwrite fread fclose fsync rename mmap,-Wl,--wrap=$(name))

$(FAILURE_SUITES): %: %.o $(BUILD)/tests/support.o $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

# The rest of that target, and this library, are in tests/data/data.mk.
test-threads: $(BUILD)/races/test_sharing

$(BUILD)/races/test_sharing: tests/failure/test_sharing.c tests/support.c $(BUILD)/races/tensor.o
	@$(COMPILE_VARIANT) $^ $(LDLIBS) -o $@
