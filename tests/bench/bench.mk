# make bench: tensor.h against libtorch, NumPy, OpenBLAS, MKL and PyTorch. docs/performance.md describes it.
#
#   ONLY='small thin'   these groups of rows.py and checks.py
#   MATCH='add 64K'     the rows with this in their title
#   THREADS='1 8'       the thread counts; one and all cores by default
#   ROUNDS=3            fewer or more rounds
#   ISA=avx2            hold every library to AVX2
#   HEAP=kept           the peers' malloc keeps what is freed
#   BENCH_PEERS=dir     the peers' programs, as another checkout has built them
#
# make bench-build only builds, and leaves a script that takes these as options: see its --help.
# make bench-table RUNS='a.json b.json' prints the results of several runs side by side.
# make bench-chart RUNS=a.json draws docs/speed.svg.

MODELS ?= $(HOME)/.cache/tensor.h/models
BENCH := $(BUILD)/bench
BENCH_PEERS ?= $(BENCH)/peers
# Each compiler has a folder of its own, so that CC=clang takes effect.
BENCH_OURS := $(BENCH)/$(notdir $(firstword $(CC)))
BENCH_JSON = $(BENCH_OURS)$(ISA:%=-%)$(HEAP:%=-%)$(if $(ONLY)$(MATCH),-part).json
BENCH_PYTHON = $(abspath $(PEERS))/torch/bin/python -B
BENCH_COMPILE = $(CC) $(WARNINGS) -O2
# The peers and the limits are the same whichever compiler builds tensor.h.
BENCH_PEER_COMPILE = gcc $(WARNINGS) -O2
BENCH_SOURCES := $(wildcard tests/bench/ours*.c) tests/bench/serve.c \
	examples/gpt2/model.c examples/gpt2/folder.c examples/resnet/model.c
BENCH_MACHINES := machine_native $(if $(filter x86_64,$(shell uname -m)),machine_avx2)
bench_library = -L$(PEERS)/$(1)/lib -Wl,-rpath,$(abspath $(PEERS))/$(1)/lib

.PHONY: bench bench-build bench-table bench-chart $(BENCH_OURS)/run

ifneq ($(filter models memory growth,$(or $(ONLY),models)),)
bench: models | $(PEERS)/torch/bin/transformers $(PEERS)/torchvision/installed
endif

bench: bench-build
	@$(BENCH_OURS)/run --json $(BENCH_JSON) $(if $(ONLY),--only $(ONLY)) $(if $(MATCH),--match '$(MATCH)') \
		$(if $(THREADS),--threads $(THREADS)) $(ROUNDS:%=--rounds %) $(ISA:%=--isa %) $(HEAP:%=--heap %)

bench-build: $(BENCH_OURS)/run $(addprefix $(BENCH_PEERS)/,libtorch openblas mkl $(BENCH_MACHINES))

$(BENCH_OURS)/run: $(BENCH_OURS)/ours | $(PEERS)/torch/installed
	@printf '%s\n' '#!/bin/sh' 'export MODELS=$(abspath $(MODELS))' \
		'export PYTHONPATH=$(abspath $(PEERS))/torchvision/lib/python3.12/site-packages' \
		'exec $(BENCH_PYTHON) $(abspath tests/bench/run.py) --ours $(abspath $<) --peers $(abspath $(BENCH_PEERS)) "$$@"' > $@
	@chmod +x $@

bench-table bench-chart: RUNS ?= $(BENCH_JSON)

bench-table: | $(PEERS)/torch/installed
	@$(BENCH_PYTHON) tests/bench/table.py $(RUNS)

bench-chart: | $(PEERS)/torch/installed
	@$(BENCH_PYTHON) tests/bench/chart.py $(firstword $(RUNS)) docs/speed.svg

# ---- tensor.h, as a user builds it whatever CFLAGS says. With PARTS=1, the parts instead, for tuning. ----

$(BENCH_OURS)/tensor.o: $(JOINED)
	@mkdir -p $(@D)
	$(CC) -O2 -DTENSOR_IMPLEMENTATION -x c -c $< -o $@

$(BENCH_OURS)/%.o: %.c $(HEADER)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(BENCH_COMPILE) -I$(INCLUDE) -MMD -MP -c $< -o $@

$(BENCH_OURS)/ours: $(BENCH_SOURCES:%.c=$(BENCH_OURS)/%.o) $(if $(PARTS),$(LIBRARY),$(BENCH_OURS)/tensor.o)
	@$(CC) $^ $(LDLIBS) -ljansson -o $@

# ---- The peers ----

$(BENCH)/peers/serve.o: tests/bench/serve.c tests/bench/contestant.h
	@mkdir -p $(@D)
	$(BENCH_PEER_COMPILE) -c $< -o $@

$(BENCH)/peers/torch.o: tests/bench/torch.cpp tests/bench/contestant.h | $(PEERS)/torch/installed
	@mkdir -p $(@D)
	$(CXX) -std=c++20 -O2 -isystem $(PEERS)/torch/include -isystem $(PEERS)/torch/include/torch/csrc/api/include \
		-c $< -o $@

$(BENCH)/peers/libtorch: $(BENCH)/peers/torch.o $(BENCH)/peers/serve.o
	$(CXX) $^ $(call bench_library,torch) -ltorch_cpu -lc10 -o $@

$(BENCH)/peers/openblas: tests/bench/blas.c $(BENCH)/peers/serve.o | $(PEERS)/openblas/installed
	$(BENCH_PEER_COMPILE) -isystem $(PEERS)/openblas/include $^ $(call bench_library,openblas) -lopenblas -o $@

# The MKL that PyTorch brings, through OpenBLAS's cblas.h.
$(BENCH)/peers/mkl: tests/bench/blas.c $(BENCH)/peers/serve.o | $(PEERS)/openblas/installed $(PEERS)/torch/installed
	$(BENCH_PEER_COMPILE) -DUSE_MKL -isystem $(PEERS)/openblas/include $^ $(call bench_library,torch) -lmkl_rt -o $@

$(BENCH)/peers/machine_native: BENCH_VECTORS := -march=native
$(BENCH)/peers/machine_avx2: BENCH_VECTORS := -mavx2 -mfma
$(BENCH_MACHINES:%=$(BENCH)/peers/%): tests/bench/machine.c $(BENCH)/peers/serve.o
	$(BENCH_PEER_COMPILE) -O3 $(BENCH_VECTORS) -mtune=generic -fopenmp $^ -o $@

$(PEERS)/openblas/installed:
	micromamba create -y -q -p $(abspath $(@D)) --override-channels -c conda-forge 'openblas=0.3.*=pthreads*'
	@touch $@

# PyTorch's own annotations would take mypy half a minute.
lint-python: TYPED_PYTHON += $(filter-out %/peer_pytorch.py,$(wildcard tests/bench/*.py))
lint-tidy lint-compilers: TIDY_FLAGS += -isystem $(PEERS)/openblas/include
lint-tidy lint-compilers: | $(PEERS)/openblas/installed
