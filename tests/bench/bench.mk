# make bench: tensor.h against libtorch and OpenBLAS. docs/performance.md describes it.
#
#   ONLY=product   one group of tests/bench/rows.h
#   THREADS=8      the thread count to measure beside 1

THREADS ?= $(shell nproc)
BENCH := $(BUILD)/bench
# Each compiler has a folder of its own, so that CC=clang takes effect.
BENCH_OURS := $(BENCH)/$(notdir $(firstword $(CC)))
BENCH_CONTESTANTS := $(BENCH_OURS)/ours $(BENCH)/torch $(BENCH)/openblas
BENCH_COMPILE = $(CC) $(WARNINGS) -O2
bench_library = -L$(PEERS)/$(1)/lib -Wl,-rpath,$(abspath $(PEERS))/$(1)/lib

.PHONY: bench

bench: $(BENCH)/main $(BENCH_CONTESTANTS)
	@$(BENCH)/main $(THREADS) $(or $(ONLY),all) $(BENCH_CONTESTANTS)

$(BENCH)/main: tests/bench/main.c $(wildcard tests/bench/*.h)
	@mkdir -p $(@D)
	$(BENCH_COMPILE) $< -o $@

$(BENCH)/serve.o: tests/bench/serve.c tests/bench/protocol.h tests/bench/contestant.h
	@mkdir -p $(@D)
	$(BENCH_COMPILE) -c $< -o $@

# As a user builds it, whatever CFLAGS, PARTS and SANITIZE say.
$(BENCH_OURS)/tensor.o: $(JOINED)
	@mkdir -p $(@D)
	$(CC) -O2 -DTENSOR_IMPLEMENTATION -x c -c $< -o $@

$(BENCH_OURS)/ours: tests/bench/ours.c $(BENCH)/serve.o $(BENCH_OURS)/tensor.o
	$(BENCH_COMPILE) -I$(dir $(JOINED)) $^ $(LDLIBS) -o $@

$(BENCH)/torch.o: tests/bench/torch.cpp tests/bench/contestant.h | $(PEERS)/torch/installed
	@mkdir -p $(@D)
	$(CXX) -std=c++20 -O2 -isystem $(PEERS)/torch/include -isystem $(PEERS)/torch/include/torch/csrc/api/include \
		-c $< -o $@

$(BENCH)/torch: $(BENCH)/torch.o $(BENCH)/serve.o
	$(CXX) $^ $(call bench_library,torch) -ltorch_cpu -lc10 -o $@

$(BENCH)/openblas: tests/bench/openblas.c $(BENCH)/serve.o | $(PEERS)/openblas/installed
	$(BENCH_COMPILE) -isystem $(PEERS)/openblas/include $^ $(call bench_library,openblas) -lopenblas -o $@

$(PEERS)/openblas/installed:
	micromamba create -y -q -p $(abspath $(@D)) --override-channels -c conda-forge 'openblas=0.3.*=pthreads*'
	@touch $@

lint-tidy lint-compilers: TIDY_FLAGS += -isystem $(PEERS)/openblas/include
lint-tidy lint-compilers: | $(PEERS)/openblas/installed
