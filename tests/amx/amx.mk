# make test-amx: the product's AMX code, on a software model of the tiles. It needs x86-64 Linux with AVX-512.
#
# The test must claim AMX for a CPU that lacks it, so it links the few parts that it needs, one by one.

AMX_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/base/*.c src/cpu/product/*.c) \
	tests/amx/model.c tests/amx/test_amx.c src/core/dtype.c src/core/number.c)

.PHONY: test-amx

$(AMX_OBJECTS) $(BUILD)/tests/amx/test_detection.o: INCLUDE := src

$(BUILD)/tests/amx/test_amx: $(AMX_OBJECTS)
	@$(CC) $(CFLAGS) $^ -Wl,--wrap=tensor_machine_has,--wrap=tensor_scratch $(LDLIBS) -o $@

$(BUILD)/tests/amx/test_detection: $(BUILD)/tests/amx/test_detection.o
	@$(CC) $(CFLAGS) $^ $(LDLIBS) -o $@

test-amx: $(BUILD)/tests/amx/test_amx $(BUILD)/tests/amx/test_detection
	@sh tests/run.sh $^
