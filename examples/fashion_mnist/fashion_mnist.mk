# make fashion_mnist: needs zlib and MPI (Debian: zlib1g-dev libopenmpi-dev).
# tests/distributed/distributed.mk has the MPI_ variables.

.PHONY: fashion_mnist
fashion_mnist: $(BUILD)/examples/fashion_mnist

$(BUILD)/examples/fashion_mnist: $(call example_objects,fashion_mnist) $(MPI_PARTS) $(LIBRARY)
	$(LINK_EXAMPLE) -lz $(MPI_LIBS)
