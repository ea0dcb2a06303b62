# The CUDA backend's tests. docs/cuda-testing.md describes them.
#
#   make test-emulated   on the emulated device, under the sanitizers
#   make check-cuda      compiles and links with nvcc, and runs what needs no GPU
#   make test-cuda       on a GPU, and again under compute-sanitizer
#   make bench-cuda      on a GPU, beside PyTorch; ONLY=op picks rows, and CUDA_PYTHON has a PyTorch for CUDA
#   make lint-cuda       clang-format and clang-tidy
#
#   CUDA_SUITES='a b'    only these: emulator, backend, or NAME for tests/cuda/test_NAME.c or .cu

CUDA_TESTS := $(basename $(notdir $(wildcard tests/cuda/test_*.c tests/cuda/test_*.cu)))
CUDA_SUITES ?= emulator backend $(CUDA_TESTS:test_%=%)
CUDA_HEADERS := $(if $(PARTS),,tensor_cuda.cuh tensor.h)
CUDA_JOBS = $(if $(filter -j%,$(MAKEFLAGS))$(PARTS),,-j$(shell nproc))

.PHONY: test-emulated check-cuda test-cuda emulated-suites nvcc-suites gpu-suites

test-emulated:
	@$(MAKE) --no-print-directory $(CUDA_JOBS) SANITIZE=1 emulated-suites

check-cuda:
	@$(MAKE) --no-print-directory $(CUDA_JOBS) CUDA_ARCH=sm_75 nvcc-suites

test-cuda:
	@$(MAKE) --no-print-directory $(CUDA_JOBS) gpu-suites

# ---- The comparison with the CPU. Only its probe knows CUDA, so the rest is built once for all devices. ----

BACKEND_SOURCES := $(filter-out %/probe.cpp,$(wildcard tests/cuda/backend/*.cpp))
BACKEND_SUITE := $(BACKEND_SOURCES:%.cpp=build/%.o)
BACKEND_FLAGS := -std=c++17 $(WARNINGS) -Isrc -Itests

build/tests/cuda/backend/%.o: tests/cuda/backend/%.cpp
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(CXX) $(BACKEND_FLAGS) -g1 -MMD -MP -c $< -o $@

-include $(BACKEND_SOURCES:%.cpp=build/%.d)

# ---- On the emulated device ----

EMULATED := $(BUILD)/emulated
EMULATOR := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/cuda/emulator/*.cpp))
EMULATED_FLAGS = -std=c++17 $(WARNINGS) -Wno-unknown-pragmas -DEMULATED -I$(INCLUDE) -Itests -Itests/cuda/emulator
EMULATED_LIBRARY = $(EMULATED)/implementation.o $(EMULATOR) $(LIBRARY)
# Every access becomes a call, which the linker sends through emulator/accesses.cpp. Locals stay on the stack.
WATCH_ACCESSES := --param asan-instrumentation-with-call-threshold=0 --param asan-use-after-return=0
WRAP_ACCESSES := $(foreach size,1 2 4 8 16 N,-Wl,--wrap=__asan_load$(size),--wrap=__asan_store$(size))
EMULATED_LINK = $(CXX) $(CFLAGS) $(LDFLAGS) $(WRAP_ACCESSES) $^ $(LDLIBS) -o $@

emulated-suites: $(CUDA_SUITES:%=$(EMULATED)/test_%)
	@echo "On the emulated device, not on a GPU:"
	@SMALL_TENSORS_ONLY=1 sh tests/run.sh $^

# Never instrumented: the emulator switches stacks, and is what does the watching.
$(BUILD)/tests/cuda/emulator/%.o: tests/cuda/emulator/%.cpp
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(CXX) $(EMULATED_FLAGS) -O2 -g1 -fPIC -fcf-protection=none -MMD -MP -c $< -o $@

$(EMULATED)/%.o: tests/cuda/%.cu $(CUDA_HEADERS)
	@mkdir -p $(@D)
	@echo "compile $< for the emulator"
	@$(CXX) $(EMULATED_FLAGS) $(CFLAGS) -g1 -fPIC $(WATCH_ACCESSES) -MMD -MP -x c++ -c $< -o $@

$(EMULATED)/%.o: tests/cuda/%.c $(HEADER)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -Itests -DEMULATED -c $< -o $@

$(EMULATED)/probe.o: tests/cuda/backend/probe.cpp
	@mkdir -p $(@D)
	@$(CXX) $(BACKEND_FLAGS) -Itests/cuda/emulator -MMD -MP -c $< -o $@

$(EMULATED)/test_emulator: $(EMULATED)/emulator/test_emulator.o $(EMULATOR)
	@$(EMULATED_LINK)

$(EMULATED)/test_backend: $(EMULATED_LIBRARY) $(EMULATED)/probe.o $(BACKEND_SUITE) $(BUILD)/tests/support.o
	@$(EMULATED_LINK) -Wl,--wrap=tensor_install_backend

$(EMULATED)/test_%: $(EMULATED)/test_%.o $(EMULATED_LIBRARY) $(BUILD)/tests/support.o
	@$(EMULATED_LINK)

# ---- With nvcc ----

GPU := $(BUILD)/gpu/$(CUDA_ARCH)
GPU_SUITES = $(patsubst %,$(GPU)/test_%,$(filter-out emulator,$(CUDA_SUITES)))
GPU_LIBRARY = $(GPU)/implementation.o $(LIBRARY)
GPU_COMPILE = $(NVCC) -std=c++17 -O2 -arch=$(CUDA_ARCH) -Werror all-warnings -Xcompiler -Wall,-Wextra,-Werror \
	-Itests -MMD -MP
GPU_LINK = $(NVCC) -arch=$(CUDA_ARCH) -forward-unknown-to-host-compiler $(LDFLAGS) $^ -lcublas $(LDLIBS) -o $@

nvcc-suites: $(GPU_SUITES) $(GPU)/bench
	@echo "Compiled by nvcc, and run without a device:"
	@CUDA_VISIBLE_DEVICES= sh tests/run.sh $(GPU)/test_no_device

gpu-suites: $(GPU_SUITES)
	@nvidia-smi --list-gpus
	@BACKEND_SUITE=$(GPU)/test_backend sh tests/run.sh $^ $(if $(filter %/test_backend,$^),tests/cuda/sanitize.sh)

$(GPU)/%.o: tests/cuda/%.cu $(CUDA_HEADERS)
	@mkdir -p $(@D)
	@echo "nvcc $<"
	@$(GPU_COMPILE) -I$(INCLUDE) -c $< -o $@

$(GPU)/%.o: tests/cuda/%.c $(HEADER)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -Itests -c $< -o $@

$(GPU)/probe.o: tests/cuda/backend/probe.cpp
	@mkdir -p $(@D)
	@$(GPU_COMPILE) -Isrc -c $< -o $@

$(GPU)/test_backend: $(GPU_LIBRARY) $(GPU)/probe.o $(BACKEND_SUITE) $(BUILD)/tests/support.o
	@$(GPU_LINK) -Xlinker --wrap=tensor_install_backend

$(GPU)/test_%: $(GPU)/test_%.o $(GPU_LIBRARY) $(BUILD)/tests/support.o
	@$(GPU_LINK)

$(EMULATED)/test_char_lstm $(GPU)/test_char_lstm: $(BUILD)/objects/examples/common/program.o

# ---- PyTorch's own test inputs, on the emulated device. It takes the settings of test-oracle. ----

.PHONY: test-emulated-oracle

test-emulated-oracle: $(JOINED) $(EMULATED)/libtensor.so | $(PEERS)/torch/bin/pytest
	@TENSOR_HEADER=$(JOINED) TENSOR_LIBRARY=$(EMULATED)/libtensor.so PYTHONPATH=tests/oracle $(ORACLE_PYTHON) \
		tests/cuda/judge_device.py $(if $(ONLY),--only $(ONLY)) $(if $(QUICK),--quick) $(if $(SHOW),--show $(SHOW))

$(EMULATED)/libtensor.so: $(EMULATED)/implementation.o $(EMULATOR) $(SHARED_LIBRARY)
	@$(CXX) $(CFLAGS) -shared $^ $(LDLIBS) -o $@

# ---- The benchmark. bench-emulated tries its logic, against PyTorch on the CPU. ----

CUDA_PYTHON ?= python3
CUDA_BENCH := $(BUILD)/tests/cuda/bench/ours.o $(BUILD)/objects/examples/char_lstm/model.o
CUDA_BENCH_SCRIPT = tests/cuda/bench/bench.py $(if $(ONLY),--only $(ONLY))

.PHONY: bench-cuda bench-emulated

bench-cuda:
	@$(MAKE) --no-print-directory $(CUDA_JOBS) $(GPU)/bench
	@$(CUDA_PYTHON) $(CUDA_BENCH_SCRIPT) $(GPU)/bench

bench-emulated: $(EMULATED)/bench | $(PEERS)/torch/installed
	@$(PEERS)/torch/bin/python $(CUDA_BENCH_SCRIPT) --emulated $<

$(BUILD)/tests/cuda/bench/ours.o: tests/cuda/bench/ours.cpp $(HEADER)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(CXX) -std=c++17 $(WARNINGS) -O2 -I$(INCLUDE) -MMD -MP -c $< -o $@

$(GPU)/bench: $(GPU_LIBRARY) $(CUDA_BENCH)
	@$(GPU_LINK)

$(EMULATED)/bench: $(EMULATED_LIBRARY) $(CUDA_BENCH)
	@$(EMULATED_LINK)

# ---- Lint. clang-tidy reads CUDA as C++, through the stand-in headers. ----

CUDA_FILES ?= $(sort $(shell find src tests/cuda examples -name '*.cu' -o -name '*.cuh') \
	$(shell find tests/cuda -name '*.cpp' -o -name '*.h'))

.PHONY: lint-cuda

# The static analyser is left out: it sees no function in a header, and takes minutes over std::function.
lint-cuda:
	@clang-format --dry-run --Werror $(CUDA_FILES)
	@printf '%s\n' $(filter tests/%.cu tests/%.cpp,$(CUDA_FILES)) | xargs -P "$$(nproc)" -I FILE \
		clang-tidy --quiet --checks='-clang-analyzer-*' FILE -- -x c++ $(BACKEND_FLAGS) -DEMULATED \
		-isystem tests/cuda/emulator -fno-caret-diagnostics

# For the suites here that are in C.
lint-tidy lint-compilers: TIDY_FLAGS += -Itests
