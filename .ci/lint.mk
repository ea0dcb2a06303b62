# make lint: formatters, linters and compilers' warnings. Each check is also a target of its own.
#
#   FILES='a.c b.h'   lint-format and lint-tidy look only at these

LINT := build/lint
LINT_TOOLS = $(PEERS)/torch/bin
STRICT = $(WARNINGS) -Werror -DTENSOR_IMPLEMENTATION
SWITCHES := TENSOR_STATIC TENSOR_NO_THREADS TENSOR_NO_STDIO TENSOR_NO_SIMD

FILES ?= $(sort $(shell find src tests examples -name '*.[ch]' -o -name '*.inc' -o -name '*.cpp'))
# Headers and templates are checked through the parts that include them. -Isrc gives tests and examples the
# declarations as parts, and TENSOR_IMPLEMENTED spares each of them the implementation.
TIDY_FILES = $(filter-out src/implementation.c,$(filter %.c,$(FILES)))
TIDY_FLAGS = -std=c99 $(WARNINGS) -Isrc -DTENSOR_IMPLEMENTED
TYPED_PYTHON = $(shell find examples .ci -name '*.py')

LINTS := lint-stale lint-layers lint-format lint-python lint-compilers lint-switches lint-names lint-tidy
.PHONY: lint $(LINTS)

lint: $(LINTS)

$(LINT)/tensor.h $(LINT)/tensor_cuda.cuh: $(SOURCES)
	@mkdir -p $(@D)
	awk -f src/join.awk src/$(@F) > $@

lint-stale: $(LINT)/tensor.h $(LINT)/tensor_cuda.cuh
	@for name in $(^F); do \
		cmp -s $(LINT)/$$name $$name || { echo "$$name is stale: run make $$name, and commit it"; exit 1; }; \
	done

lint-layers:
	@awk -f .ci/layers.awk $(filter src/%,$(SOURCES))

lint-format:
	@clang-format --dry-run --Werror $(FILES)

lint-tidy:
	@printf '%s\n' $(TIDY_FILES) | xargs -P "$$(nproc)" -I FILE \
		clang-tidy --quiet FILE -- $(TIDY_FLAGS) -fno-caret-diagnostics

lint-python: | $(LINT_TOOLS)/mypy
	@$(LINT_TOOLS)/ruff check --quiet .
	@$(LINT_TOOLS)/ruff format --quiet --diff .
	@$(if $(TYPED_PYTHON),$(LINT_TOOLS)/mypy --strict --cache-dir $(LINT)/mypy $(TYPED_PYTHON))

$(LINT_TOOLS)/mypy: | $(PEERS)/torch/installed
	$(LINT_TOOLS)/python -m pip install -q ruff mypy types-cffi

# With -O2, since some warnings come from the optimiser.
$(LINT)/gcc.o: $(LINT)/tensor.h
	gcc -std=c99 -O2 $(STRICT) -x c -c $< -o $@

lint-compilers: $(LINT)/tensor.h $(LINT)/gcc.o
	clang -std=c99 -O2 $(STRICT) -x c -c $< -o /dev/null
	g++ -std=c++17 -O2 $(STRICT) -x c++ -c $< -o /dev/null
	@for file in $(filter-out src/%,$(TIDY_FILES)); do gcc $(TIDY_FLAGS) -Werror -fsyntax-only $$file || exit 1; done

# Each switch alone and then all together, through a file that includes the header as a user's does.
lint-switches: $(LINT)/tensor.h
	@for switches in $(SWITCHES:%=-D%) "$(SWITCHES:%=-D%)"; do \
		for compiler in "gcc -std=c99 -x c -S" "clang -std=c99 -x c -fsyntax-only" \
			"g++ -std=c++17 -x c++ -fsyntax-only"; do \
			echo "$$compiler $$switches"; \
			echo '#include "$<"' | $$compiler $(STRICT) $$switches -o /dev/null - || exit 1; \
		done; \
	done

lint-names: $(LINT)/tensor.h $(LINT)/gcc.o
	@bash .ci/names.sh $^
