# GPT-2, and the published models.
#
#   make gpt2          builds examples/gpt2, which needs libjansson-dev and libpcre2-dev
#   make models        fetches GPT-2 and ResNet-18 from Hugging Face into $(MODELS)
#   make test-models   runs the examples on them, against PyTorch; PYTEST="-k gpt2" passes arguments on

MODELS ?= $(HOME)/.cache/tensor.h/models
MODEL_TOOLS = $(PEERS)/torch/bin
GPT2 := $(BUILD)/examples/gpt2

.PHONY: gpt2 models test-models

gpt2: $(GPT2)

$(GPT2): $(call example_objects,gpt2) $(LIBRARY)
	$(LINK_EXAMPLE) -ljansson -lpcre2-8

models: $(MODELS)/gpt2/model.safetensors $(MODELS)/resnet18/model.safetensors

# The weights come last, as they stand for the whole folder.
$(MODELS)/gpt2/model.safetensors: | $(MODEL_TOOLS)/hf
	$(MODEL_TOOLS)/hf download --quiet --local-dir $(@D) openai-community/gpt2 config.json vocab.json merges.txt
	$(MODEL_TOOLS)/hf download --quiet --local-dir $(@D) openai-community/gpt2 $(@F)

$(MODELS)/resnet18/model.safetensors: | $(MODEL_TOOLS)/hf
	$(MODEL_TOOLS)/hf download --quiet --local-dir $(@D) timm/resnet18.a1_in1k config.json
	$(MODEL_TOOLS)/hf download --quiet --local-dir $(@D) timm/resnet18.a1_in1k $(@F)

$(MODEL_TOOLS)/hf: | $(PEERS)/torch/installed
	$(MODEL_TOOLS)/python -m pip install -q huggingface_hub

# Neither package depends on PyTorch, so pip leaves conda-forge's in place.
$(MODEL_TOOLS)/transformers: | $(MODEL_TOOLS)/hf
	$(MODEL_TOOLS)/python -m pip install -q pillow transformers

# Each example adds its program as a prerequisite. The tests find it under $BUILD/examples.
test-models: $(GPT2) models | $(MODEL_TOOLS)/transformers $(MODEL_TOOLS)/pytest
	@MODELS=$(MODELS) BUILD=$(BUILD) $(MODEL_TOOLS)/python -m pytest -q -p no:cacheprovider tests/models $(PYTEST)
