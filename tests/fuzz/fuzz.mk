# The parsers under libFuzzer, AddressSanitizer and UndefinedBehaviorSanitizer. Needs clang and its runtime.
#
#   make fuzz        ten minutes each; FUZZ_SECONDS=n changes that, and FUZZERS='npy einsum' picks some
#   make test-fuzz   two seconds each

# A brief run would not repay the time that optimisation takes.
FUZZ_LEVEL := $(if $(filter fuzz,$(MAKECMDGOALS)),-O1,-O0)
FUZZ := $(BUILD)/fuzz$(FUZZ_LEVEL)
FUZZERS ?= safetensors npy literal subscript einsum
FUZZ_PROGRAMS := $(FUZZERS:%=$(FUZZ)/fuzz_%)
FUZZ_SECONDS ?= 600
# The portable kernels alone compile much sooner.
FUZZ_COMPILE = clang $(WARNINGS) $(FUZZ_LEVEL) -g1 -DTENSOR_NO_SIMD -I$(INCLUDE) -MMD -MP \
	-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_LIBRARY := $(LIBRARY:$(BUILD)/%=$(FUZZ)/%)

.PHONY: fuzz test-fuzz

test-fuzz: FUZZ_SECONDS := 2
fuzz test-fuzz: $(FUZZ_PROGRAMS)
	@sh tests/fuzz/run.sh $(FUZZ_SECONDS) $^

$(FUZZ_PROGRAMS): $(FUZZ)/%: $(FUZZ)/tests/fuzz/%.o $(FUZZ)/tests/fuzz/target.o $(FUZZ_LIBRARY)
	@clang -fsanitize=fuzzer,address,undefined $^ $(LDLIBS) -o $@

$(FUZZ)/tensor.o: tensor.h
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -DTENSOR_IMPLEMENTATION -x c -c $< -o $@

$(FUZZ)/%.o: %.c $(HEADER)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(FUZZ_COMPILE) -c $< -o $@
