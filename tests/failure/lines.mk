# make coverage: runs the C suites, the examples and tests/failure/test_*.c, and fails if they reach under 95% of
# the library's lines. Needs gcc. With SANITIZE=1 it does the work of `make test test-failure SANITIZE=1` too.
#
# Each line that was not reached is listed in missed.txt, whose path it prints.

COVERED := $(BUILD)/coverage
LEAST_COVERAGE := 95

.PHONY: coverage count-lines

# Without PARTS, the library is compiled in one piece as ever, but from src/, so that lines keep their files.
coverage:
	@$(MAKE) --no-print-directory BUILD=$(COVERED) COUNT_LINES=1 $(if $(PARTS),,LIBRARY=$(COVERED)/src/whole.o) count-lines

ifdef COUNT_LINES
LDFLAGS += --coverage
$(BUILD)/src/%.o: override CFLAGS += --coverage

$(BUILD)/src/whole.o: $(SOURCES)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) $(CFLAGS) -Isrc -DTENSOR_IMPLEMENTATION -x c -c src/tensor.h -o $@

# Threads that share a counter are slow and can lose counts, so there is one unless a test asks for more.
count-lines: export TENSOR_NUM_THREADS := 1

# The calls with bad arguments come after the count, as they check no values where they succeed.
count-lines: $(TESTS) $(TOURS) $(FAILURE_SUITES) $(FAILURE)/arguments
	@find $(BUILD) -name '*.gcda' -delete
	@$(MAKE) --no-print-directory test
	@sh tests/run.sh $(FAILURE_SUITES)
	@gcov --stdout $(LIBRARY) 2> /dev/null | awk -v least=$(LEAST_COVERAGE) -v missed=$(BUILD)/missed.txt -f tests/failure/lines.awk
	@$(if $(SANITIZE),sh tests/run.sh $(FAILURE)/arguments)
endif
