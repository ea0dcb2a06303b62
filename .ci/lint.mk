# make lint: formatters, linters and compilers' warnings. Each check is also a target of its own.
#
#   FILES='a.c b.h'   lint-format and lint-tidy look only at these

LINT := build/lint
LINT_TOOLS = $(PEERS)/torch/bin

FILES ?= $(sort $(shell find src tests examples -name '*.[ch]' -o -name '*.inc' -o -name '*.cpp'))
# Headers and templates are checked through the parts that include them. -Isrc gives tests and examples the
# declarations as parts, and TENSOR_IMPLEMENTED spares each of them the implementation. as_msvc.c needs Windows.
TIDY_FILES = $(filter-out src/implementation.c tests/ports/as_msvc.c,$(filter %.c,$(FILES)))
TIDY_FLAGS = -std=c99 $(WARNINGS) -Isrc -DTENSOR_IMPLEMENTED
TYPED_PYTHON = $(shell find examples .ci -name '*.py')

LINTS := lint-stale lint-layers lint-format lint-python lint-compilers lint-tidy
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

# The tests and examples. make test-ports compiles the library itself with warnings as errors.
lint-compilers:
	@for file in $(filter-out src/%,$(TIDY_FILES)); do gcc $(TIDY_FLAGS) -Werror -fsyntax-only $$file || exit 1; done
