# make test-oracle: the library against PyTorch. docs/testing.md describes it.
#
#   ONLY=add,sum   these ops, modules (Linear) or families of bindings, and no pytest; ONLY=modules is all modules
#   QUICK=1        four dtypes and no reference inputs, and no pytest
#   SHOW=20        failures to print for each entry

ORACLE_PYTHON = $(PEERS)/torch/bin/python
# PyTorch's rounding follows the kernels that it picks. These keep that choice from varying with the processor.
SAME_EVERYWHERE := ATEN_CPU_CAPABILITY=avx2 ONEDNN_MAX_CPU_ISA=AVX2 MKL_CBWR=COMPATIBLE
ORACLE = $(SAME_EVERYWHERE) TENSOR_HEADER=$(JOINED) TENSOR_LIBRARY=$(BUILD)/libtensor.so $(ORACLE_PYTHON)
ORACLE_NEEDS = $(JOINED) $(BUILD)/libtensor.so | $(PEERS)/torch/bin/pytest

.PHONY: test-oracle test-oracle-ops test-oracle-pytest pytorch-names

test-oracle: test-oracle-ops $(if $(ONLY)$(QUICK),,test-oracle-pytest)

test-oracle-ops: $(ORACLE_NEEDS)
	@$(ORACLE) tests/oracle/judge.py $(if $(ONLY),--only $(ONLY)) $(if $(QUICK),--quick) \
		$(if $(SHOW),--show $(SHOW))

# PYTEST="-k chains" passes arguments on.
test-oracle-pytest: $(ORACLE_NEEDS)
	@$(ORACLE) -m pytest -q -p no:cacheprovider tests/oracle $(PYTEST)

pytorch-names: $(ORACLE_NEEDS)
	$(ORACLE) tests/oracle/names.py > $(BUILD)/pytorch-names.md
	mv $(BUILD)/pytorch-names.md docs/pytorch-names.md

$(PEERS)/torch/installed:
	micromamba create -y -q -p $(abspath $(@D)) --override-channels -c conda-forge \
		python=3.12 pytorch-cpu=2.13 numpy cffi safetensors pip
	@touch $@

$(PEERS)/torch/bin/pytest: | $(PEERS)/torch/installed
	$(ORACLE_PYTHON) -m pip install -q expecttest pytest
