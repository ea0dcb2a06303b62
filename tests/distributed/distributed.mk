# Training across processes, and the examples on real images.
#
#   make test-distributed     under mpirun, on this machine alone. Needs, from Debian, libopenmpi-dev openmpi-bin
#                             dataset-fashion-mnist zlib1g-dev libstb-dev; and `make models`
#   make test-emulated-nccl   tensors on the emulated device, with a stand-in for NCCL and without it

MPI_CFLAGS ?= $(patsubst -I%,-isystem %,$(shell pkg-config --cflags mpi-c))
MPI_LIBS ?= $(shell pkg-config --libs mpi-c)
# What TENSOR_MPI adds to the library. It compiles apart, so that all programs share the rest.
MPI_SOURCES := $(patsubst %,src/data/%.c,collectives exchange nccl world)
MPI_PARTS := $(MPI_SOURCES:%.c=$(BUILD)/mpi/%.o)

$(BUILD)/mpi/%.o: %.c
	@mkdir -p $(@D)
	@echo "compile $< with MPI"
	@$(CC) $(WARNINGS) $(CFLAGS) -Isrc -DTENSOR_MPI $(MPI_CFLAGS) -MMD -MP -c $< -o $@

DISTRIBUTED := $(BUILD)/tests/distributed
DISTRIBUTED_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/distributed/test_*.c))
# Shared memory and loopback only, with any number of cores, and as root too. A hang ends as a failure.
ON_THIS_MACHINE := OMPI_MCA_plm=isolated OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_oob_tcp_if_include=lo \
	OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none \
	OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 \
	OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 MPIEXEC_TIMEOUT=300 \
	ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks; the suites count the library's objects themselves

.PHONY: test-distributed test-emulated-nccl emulated-nccl-suites

test-distributed: $(DISTRIBUTED_TESTS) $(JOINED) $(addprefix $(BUILD)/examples/,fashion_mnist image_folder resnet)
	@$(ON_THIS_MACHINE) EXAMPLES="$(abspath $(BUILD)/examples)" MODELS="$(abspath $(MODELS))" \
		OUTPUT="$(DISTRIBUTED)" JOINED="$(JOINED)" LINK="$(LIBRARY) $(LDLIBS)" NVCC="$(NVCC)" CC="$(CC)" \
		MPI_SOURCES="$(MPI_SOURCES)" MPI_CFLAGS="$(MPI_CFLAGS)" MPI_LIBS="$(MPI_LIBS)" SANITIZE="$(SANITIZE)" \
		sh tests/run.sh $(DISTRIBUTED_TESTS) tests/distributed/builds.sh

$(DISTRIBUTED)/%.o: tests/distributed/%.c $(HEADER)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -O0 -Itests $(MPI_CFLAGS) -c $< -o $@

$(DISTRIBUTED_TESTS): %: %.o $(BUILD)/tests/support.o $(MPI_PARTS) $(LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -lz -lstb $(MPI_LIBS) -o $@

# ---- On the emulated device. It shares the objects of test-emulated. ----

test-emulated-nccl:
	@$(MAKE) --no-print-directory $(CUDA_JOBS) SANITIZE=1 emulated-nccl-suites

emulated-nccl-suites: $(DISTRIBUTED)/through_nccl $(DISTRIBUTED)/through_the_host
	@echo "On the emulated device, not on a GPU:"
	@$(ON_THIS_MACHINE) sh tests/run.sh $^

STAND_IN_FLAGS = -Itests/distributed/nccl $(MPI_CFLAGS) -DOMPI_SKIP_MPICXX -DTENSOR_MPI -DTENSOR_NCCL

$(DISTRIBUTED)/stand_in/%.o: %
	@mkdir -p $(@D)
	@echo "compile $< with the stand-in for NCCL"
	@$(CXX) $(EMULATED_FLAGS) -Isrc $(STAND_IN_FLAGS) $(CFLAGS) -O0 -MMD -MP -x c++ -c $< -o $@

$(DISTRIBUTED)/through_nccl: $(patsubst %,$(DISTRIBUTED)/stand_in/%.o,$(MPI_SOURCES) tests/distributed/nccl/nccl.cpp)
$(DISTRIBUTED)/through_the_host: $(MPI_PARTS)
$(DISTRIBUTED)/through_nccl $(DISTRIBUTED)/through_the_host: $(DISTRIBUTED)/on_gpu.o $(BUILD)/tests/support.o \
		$(EMULATED_LIBRARY)
	@$(EMULATED_LINK) $(MPI_LIBS)

lint-tidy lint-compilers: TIDY_FLAGS += -DTENSOR_MPI= $(MPI_CFLAGS)

# The stand-ins are C++, so lint-tidy sees nothing of NCCL.
.PHONY: lint-nccl
lint-cuda: lint-nccl
lint-nccl:
	@clang-tidy --quiet src/data/nccl.c tests/distributed/nccl/nccl.cpp -- -x c++ -std=c++17 $(WARNINGS) -Isrc \
		-isystem tests/cuda/emulator $(STAND_IN_FLAGS) -fno-caret-diagnostics
