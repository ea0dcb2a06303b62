# `make help` lists the targets and settings.

CFLAGS ?= -O2
WARNINGS := -Wall -Wextra -Wpedantic
LDLIBS += -lm -pthread
NVCC ?= nvcc
CUDA_ARCH ?= native
PEERS ?= $(HOME)/.cache/tensor.h/peers

ifdef SANITIZE
override CFLAGS += -O1 -g1 -DSANITIZE -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
BUILD ?= build$(if $(PARTS),/parts)$(if $(SANITIZE),/sanitize)$(if $(GREATEST),/greatest)

SOURCES := $(shell find src -type f ! -path "src/package/*")
COMPILE = $(CC) $(WARNINGS) $(CFLAGS) -I$(INCLUDE) -MMD -MP

# The library is the joined header, compiled as a user compiles it. With PARTS=1 it is the parts, each compiled
# alone, so that an edit rebuilds only what it touches.
ifdef PARTS
JOINED := $(BUILD)/joined/tensor.h
INCLUDE := src
LIBRARY := $(patsubst %.c,$(BUILD)/%.o,$(filter-out src/implementation.c,$(filter %.c,$(SOURCES))))
SHARED_LIBRARY := $(LIBRARY)
LDFLAGS += -no-pie -Wl,--unresolved-symbols=ignore-all
else
JOINED := tensor.h
INCLUDE := .
HEADER := tensor.h
LIBRARY := $(BUILD)/tensor.o
SHARED_LIBRARY := $(BUILD)/tensor.pic.o
endif

TOURS := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
CHAR_LSTM := $(BUILD)/examples/char_lstm
CHAR_LSTM_SOURCES := $(wildcard examples/char_lstm/*.c) examples/common/program.c examples/common/progress.c
SUITES ?= $(patsubst tests/test_%.c,%,$(wildcard tests/test_*.c)) examples
TESTS := $(patsubst %,$(BUILD)/tests/test_%,$(filter-out examples,$(SUITES)))
EXAMPLE_TESTS := $(if $(filter examples,$(SUITES)),tests/examples.sh)

.PHONY: all run test peers check-joined clean help
.DELETE_ON_ERROR:
.SECONDARY:

all: $(TOURS) $(CHAR_LSTM)

$(JOINED): $(SOURCES)
	@mkdir -p $(@D)
	awk -f src/join.awk src/tensor.h > $@

tensor_cuda.cuh: $(SOURCES)
	awk -f src/join.awk src/tensor_cuda.cuh > $@

$(BUILD)/tensor.o $(BUILD)/tensor.pic.o: tensor.h
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) $(CFLAGS) $(if $(findstring .pic.,$@),-fPIC) -DTENSOR_IMPLEMENTATION -x c -c $< -o $@

$(BUILD)/src/%.o: src/%.c
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -fPIC -c $< -o $@

$(BUILD)/libtensor.so: $(SHARED_LIBRARY)
	@$(CC) $(CFLAGS) -shared $^ $(LDLIBS) -o $@

$(BUILD)/%.o: %.c $(HEADER)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) $(if $(GREATEST),-DUSE_GREATEST -isystem $(GREATEST)) -c $< -o $@

$(TOURS): %: %.o $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(CHAR_LSTM): $(CHAR_LSTM_SOURCES:%.c=$(BUILD)/objects/%.o) $(LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

# The same program on a GPU: its C files with one macro more, and one CUDA file.
$(CHAR_LSTM)_cuda: $(CHAR_LSTM_SOURCES:%.c=$(BUILD)/on_gpu/%.o) $(BUILD)/on_gpu/examples/char_lstm/gpu.o $(LIBRARY)
	@mkdir -p $(@D)
	@$(NVCC) -arch=$(CUDA_ARCH) $(if $(PARTS),-Xcompiler -no-pie) $^ -lcublas -o $@

$(BUILD)/on_gpu/%.o: %.c $(HEADER)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -DON_GPU -c $< -o $@

$(BUILD)/on_gpu/%.o: %.cu $(if $(PARTS),,tensor_cuda.cuh tensor.h)
	@mkdir -p $(@D)
	$(NVCC) -O2 -std=c++17 -arch=$(CUDA_ARCH) -I$(INCLUDE) -MMD -MP -c $< -o $@

$(BUILD)/objects/%.o: %.c $(HEADER)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -c $< -o $@

$(BUILD)/tests/test_%: $(BUILD)/tests/test_%.o $(BUILD)/tests/support.o $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

# The path as it was typed, with any $ in it.
run: export TEXT_PATH := $(value TEXT)
run: $(CHAR_LSTM)$(if $(filter cuda,$(DEVICE)),_cuda)
	$(if $(filter-out cpu cuda,$(DEVICE)),$(error DEVICE must be cpu or cuda, not $(DEVICE)))
	@$< --save $(BUILD)/char_lstm.safetensors $(OPTIONS) -- \
		$(if $(value TEXT),"$$TEXT_PATH",$(wildcard README.md docs/*.md src/*/api/*.h))

# A backend is written against the private headers.
$(BUILD)/tests/test_backend.o $(BUILD)/tests/test_vision_paths.o: INCLUDE := src
$(BUILD)/tests/test_char_lstm: | $(CHAR_LSTM)

test: $(TESTS) $(if $(EXAMPLE_TESTS),$(TOURS))
	@BUILD="$(BUILD)" COMPILE="$(CC) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -I$(INCLUDE)" LINK="$(LIBRARY) $(LDLIBS)" \
		sh tests/run.sh $(TESTS) $(EXAMPLE_TESTS)

check-joined: $(JOINED)
	gcc -std=c99 $(WARNINGS) -DTENSOR_IMPLEMENTATION -fsyntax-only -x c $<
	clang -std=c99 $(WARNINGS) -DTENSOR_IMPLEMENTATION -fsyntax-only -x c $<
	g++ -std=c++17 $(WARNINGS) -DTENSOR_IMPLEMENTATION -fsyntax-only -x c++ $<

# All that the tests install, which each of them otherwise does on first use.
peers: $(addprefix $(PEERS)/,torch/bin/pytest torch/bin/mypy torch/bin/transformers torchvision/installed \
	openblas/installed)

clean:
	rm -rf build

help:
	@echo "make              build the examples into build/examples"
	@echo "make run          train a character-level LSTM; TEXT=path gives it your own text"
	@echo "                  and OPTIONS='--seconds 5' a shorter run; OPTIONS=--help lists the rest"
	@echo "                  DEVICE=cuda trains on a GPU, and needs nvcc"
	@echo "make test         run the C suites and the examples; needs only a C compiler"
	@echo "make test-oracle  compare every op with PyTorch on PyTorch's own test inputs"
	@echo "make bench        time against PyTorch, NumPy, OpenBLAS and MKL; ONLY=name runs one group"
	@echo "make gpt2 resnet house_prices fashion_mnist image_folder"
	@echo "                  build the examples that need a library; make models fetches their weights"
	@echo "make test-models test-data test-distributed test-threads"
	@echo "                  test those examples, MPI, and threads under ThreadSanitizer"
	@echo "make test-ports   other compilers, flags and systems; make test-amx runs AMX on a model"
	@echo "make test-failure bad arguments, and failed allocations, threads and writes"
	@echo "make test-memory  TENSOR_DEBUG, and a million training steps"
	@echo "make fuzz         the parsers, ten minutes each; make test-fuzz takes seconds"
	@echo "make coverage     the share of the library's lines that the suites reach"
	@echo "make bench-loader time the data loader against PyTorch's"
	@echo "make test-cuda    test on a GPU; make bench-cuda times it beside PyTorch"
	@echo "make check-cuda   compile with nvcc, without a GPU; make test-emulated needs neither,"
	@echo "                  nor does make test-emulated-nccl"
	@echo "make lint         formatters, linters and compilers' warnings"
	@echo "make api          record new public names, and rewrite docs/reference.md"
	@echo "make install      copy the headers and a pkg-config file under PREFIX ($(PREFIX))"
	@echo "make dist         a tarball of the last commit; make test-package tries it, and CMake"
	@echo "make clean        remove build/"
	@echo
	@echo "SUITES='a b'      only tests/test_a.c and tests/test_b.c"
	@echo "SANITIZE=1        with AddressSanitizer and UndefinedBehaviorSanitizer"
	@echo "GREATEST=dir      with the greatest.h in that folder"
	@echo "PARTS=1           compile src/ part by part: quick to rebuild, slower to run"
	@echo "PEERS=dir         where PyTorch and OpenBLAS are installed from conda-forge ($(PEERS))"

include src/package/package.mk $(wildcard tests/*/*.mk examples/*/*.mk) .ci/lint.mk .ci/api/api.mk
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
