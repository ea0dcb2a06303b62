# make test-amx: the product's AMX code, on a software model of the tiles. It needs x86-64 Linux with AVX-512.
#
# The test must claim AMX for a CPU that lacks it, so it links the few parts that it needs, one by one.

AMX_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/base/*.c src/cpu/product/*.c) \
	tests/amx/model.c tests/amx/test_amx.c src/core/dtype.c src/core/number.c)

.PHONY: test-amx test-dialects

$(AMX_OBJECTS) $(BUILD)/tests/amx/test_detection.o: INCLUDE := src

$(BUILD)/tests/amx/test_amx: $(AMX_OBJECTS)
	@$(CC) $(CFLAGS) $^ -Wl,--wrap=tensor_machine_has,--wrap=tensor_scratch $(LDLIBS) -o $@

$(BUILD)/tests/amx/test_detection: $(BUILD)/tests/amx/test_detection.o
	@$(CC) $(CFLAGS) $^ $(LDLIBS) -o $@

# Inline assembly must give the same machine code in both dialects: -masm=intel reverses the operands.
test-dialects:
	@mkdir -p $(BUILD)/tests/amx && cd $(BUILD)/tests/amx && for part in cpu/product/loops cpu/move; do \
		for dialect in att intel; do \
			gcc -masm=$$dialect -I"$(CURDIR)/src" -c "$(CURDIR)/src/$$part.c" -o $$dialect.o && \
				objcopy -O binary -j .text $$dialect.o $$dialect.bin || exit 1; \
		done; cmp att.bin intel.bin || exit 1; done

test-amx: $(BUILD)/tests/amx/test_amx $(BUILD)/tests/amx/test_detection | test-dialects
	@sh tests/run.sh $^
