# Data loading, beyond what `make test` covers.
#
#   make test-data      the stb_image decoder, the examples, and the loader with TENSOR_NO_THREADS.
#                       Needs libcsv and stb (Debian: libcsv-dev libstb-dev). HOUSE_PRICES=dir has Kaggle's files
#   make test-threads   the suites that start threads, under ThreadSanitizer
#   make bench-loader   the loader against PyTorch's, and two workers against one

HOUSE_PRICES ?= ../shared/data/house-prices
DATA_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/data/test_*.c))
RACE_TESTS := $(patsubst %,$(BUILD)/races/test_%,loader images threads)

.PHONY: test-data test-threads bench-loader

test-data: $(DATA_TESTS) $(BUILD)/serial/test_loader $(BUILD)/examples/house_prices $(BUILD)/examples/detection_batches
	@EXAMPLES="$(abspath $(BUILD)/examples)" HOUSE_PRICES="$(abspath $(HOUSE_PRICES))" \
		sh tests/run.sh $(DATA_TESTS) $(BUILD)/serial/test_loader

$(DATA_TESTS): %: %.o $(BUILD)/tests/support.o $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -lstb -o $@

# Each of these two folders has a library of its own. The portable kernels alone compile much sooner.
$(BUILD)/races/%: VARIANT := -O1 -g -fsanitize=thread -DSANITIZE -DSANITIZE_THREADS
$(BUILD)/serial/%: VARIANT := -O0 -DTENSOR_NO_THREADS
COMPILE_VARIANT = $(CC) $(WARNINGS) $(VARIANT) -DTENSOR_NO_SIMD -I$(dir $(JOINED))

$(BUILD)/races/tensor.o $(BUILD)/serial/tensor.o: $(JOINED)
	@mkdir -p $(@D)
	$(COMPILE_VARIANT) -DTENSOR_IMPLEMENTATION -x c -c $< -o $@

$(RACE_TESTS): $(BUILD)/races/%: tests/%.c tests/support.c $(BUILD)/races/tensor.o
	@$(COMPILE_VARIANT) $^ $(LDLIBS) -o $@

$(BUILD)/serial/test_loader: tests/test_loader.c tests/support.c $(BUILD)/serial/tensor.o
	@$(COMPILE_VARIANT) $^ $(LDLIBS) -o $@

test-threads: $(RACE_TESTS)
	@TSAN_OPTIONS=halt_on_error=1 sh tests/run.sh $^

bench-loader: $(BENCH_OURS)/bench_loader | $(PEERS)/torchvision/installed
	@$(PEERS)/torch/bin/python tests/data/bench_loader.py $<

$(BENCH_OURS)/bench_loader: tests/data/bench_loader.c examples/common/program.c examples/common/progress.c \
		$(BENCH_OURS)/tensor.o
	$(BENCH_COMPILE) -I$(dir $(JOINED)) $^ $(LDLIBS) -lstb -o $@

# For tests/oracle/test_data.py. Apart from PyTorch, since other packages behave differently when they find it.
test-oracle-pytest: export TORCHVISION = $(abspath $(PEERS))/torchvision/lib/python3.12/site-packages
test-oracle-pytest: | $(PEERS)/torchvision/installed

$(PEERS)/torchvision/installed: | $(PEERS)/torch/installed
	$(PEERS)/torch/bin/python -m pip install -q pillow
	micromamba create -y -q -p $(abspath $(@D)) --no-deps --override-channels -c conda-forge \
		'torchvision=0.28=cpu_py312*'
	@touch $@
