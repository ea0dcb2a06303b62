# The CUDA backend's tests. docs/cuda-testing.md describes them.
#
#   CUDA_SUITES='a b'   only tests/cuda/test_a and tests/cuda/test_b, which are .c or .cu files

CUDA_TESTS := $(basename $(notdir $(wildcard tests/cuda/test_*.c tests/cuda/test_*.cu)))
CUDA_SUITES ?= emulator $(CUDA_TESTS:test_%=%)
CUDA_HEADER := $(if $(PARTS),,tensor_cuda.cuh tensor.h)

.PHONY: test-emulated emulated-suites

# ---- On the emulated device ----

EMULATED := $(BUILD)/emulated
EMULATOR := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/cuda/emulator/*.cpp))
EMULATED_FLAGS = -std=c++17 $(WARNINGS) -Wno-unknown-pragmas -I$(INCLUDE) -Itests -Itests/cuda/emulator
# Every access becomes a call, which the linker sends through emulator/accesses.cpp. Locals stay on the stack.
WATCH_ACCESSES := --param asan-instrumentation-with-call-threshold=0 --param asan-use-after-return=0
WRAP_ACCESSES := $(foreach size,1 2 4 8 16 N,-Wl,--wrap=__asan_load$(size),--wrap=__asan_store$(size))
EMULATED_LINK = $(CXX) $(CFLAGS) $(LDFLAGS) $(WRAP_ACCESSES) $^ $(LDLIBS) -o $@

test-emulated:
	@$(MAKE) --no-print-directory SANITIZE=1 emulated-suites

emulated-suites: $(CUDA_SUITES:%=$(EMULATED)/test_%)
	@echo "On the emulated device, not on a GPU:"
	@sh tests/run.sh $^

# Never instrumented: the emulator switches stacks, and is what does the watching.
$(BUILD)/tests/cuda/emulator/%.o: tests/cuda/emulator/%.cpp
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(CXX) $(EMULATED_FLAGS) -O2 -g1 -fPIC -fcf-protection=none -MMD -MP -c $< -o $@

$(EMULATED)/%.o: tests/cuda/%.cu $(CUDA_HEADER)
	@mkdir -p $(@D)
	@echo "compile $< for the emulator"
	@$(CXX) $(EMULATED_FLAGS) $(CFLAGS) -g1 $(WATCH_ACCESSES) -DEMULATED -MMD -MP -x c++ -c $< -o $@

$(EMULATED)/%.o: tests/cuda/%.c $(HEADER)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -Itests -DEMULATED -c $< -o $@

$(EMULATED)/test_emulator: $(EMULATED)/emulator/test_emulator.o $(EMULATOR)
	@$(EMULATED_LINK)

$(EMULATED)/test_%: $(EMULATED)/test_%.o $(EMULATED)/implementation.o $(BUILD)/tests/support.o $(EMULATOR) $(LIBRARY)
	@$(EMULATED_LINK)
