"""examples/gpt2 against transformers: on the published model, and on a tiny one with the same tokenizer."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

PROGRAM = Path(os.environ["BUILD"], "examples", "gpt2")
PUBLISHED = Path(os.environ["MODELS"], "gpt2")
PROMPT = "In 1869, the chemist Dmitri Mendeleev arranged the elements"
GREEDY = ("--temperature", 0)
TINY_CONTEXT = 8192


def command(folder, prompt, *options) -> list:
    return [PROGRAM, *map(str, options), "--", folder, prompt]


def run(*arguments) -> subprocess.CompletedProcess:
    return subprocess.run(command(*arguments), capture_output=True)


def text_of(*arguments) -> str:
    finished = run(*arguments)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.decode()


def ids_of(*arguments) -> list[int]:
    return [*map(int, text_of(*arguments, "--ids").split())]


def refusal(*arguments, status=1) -> str:
    finished = run(*arguments)
    assert (finished.returncode, finished.stdout) == (status, b"")
    return finished.stderr.decode()


def generate(model, ids: list[int], count: int, **settings):
    """The tokens, the prompt's included, and the logits behind each new one."""
    settings |= {"max_new_tokens": count, "output_logits": True, "return_dict_in_generate": True}
    result = model.generate(torch.tensor([ids]), **settings)
    return result.sequences[0].tolist(), torch.cat(result.logits).numpy()


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(PUBLISHED)


@pytest.fixture(scope="module")
def model():
    return GPT2LMHeadModel.from_pretrained(PUBLISHED)


@pytest.fixture(scope="module")
def expected(model, tokenizer):
    return generate(model, tokenizer.encode(PROMPT), 32, do_sample=False)


def save_tiny(folder: Path, **settings) -> GPT2LMHeadModel:
    """Its names start with "transformer.", as those of distilgpt2 and of any fine-tuned model do."""
    torch.manual_seed(0)
    sizes = {"n_embd": 8, "n_head": 2, "n_layer": 2, "n_positions": TINY_CONTEXT, "initializer_range": 0.5}
    tiny = GPT2LMHeadModel(GPT2Config(**sizes | settings)).eval()
    tiny.save_pretrained(folder)
    for name in ("vocab.json", "merges.txt"):
        shutil.copy(PUBLISHED / name, folder)
    return tiny


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    save_tiny(folder)
    return folder


def test_greedy_tokens_and_their_logits(expected, tmp_path):
    saved = tmp_path / "logits.npy"
    assert ids_of(PUBLISHED, PROMPT, *GREEDY, "--max-new-tokens", 32, "--save-logits", saved) == expected[0]
    np.testing.assert_allclose(np.load(saved), expected[1], rtol=0, atol=1e-3)


def test_logits_after_a_prompt_of_several_blocks(model, tokenizer, tmp_path):
    prompt, saved = " ".join(f"{n} squared is {n * n}." for n in range(50)), tmp_path / "logits.npy"
    text_of(PUBLISHED, prompt, *GREEDY, "--max-new-tokens", 2, "--save-logits", saved)
    logits = generate(model, tokenizer.encode(prompt), 2, do_sample=False)[1]
    np.testing.assert_allclose(np.load(saved), logits, rtol=0, atol=1e-3)


def test_sampling_draws_what_transformers_draws(model, tokenizer):
    torch.manual_seed(5)
    ids = generate(model, tokenizer.encode(PROMPT), 12, do_sample=True, temperature=0.9, top_k=30, top_p=0.8)[
        0
    ]
    options = ("--seed", 5, "--temperature", 0.9, "--top-k", 30, "--top-p", 0.8, "--max-new-tokens", 12)
    assert text_of(PUBLISHED, PROMPT, *options) == tokenizer.decode(ids) + "\n"


def test_16_bits_take_about_half_the_memory_at_its_peak(peak_memory):
    full, *halves = (
        peak_memory(command(PUBLISHED, PROMPT, *GREEDY, "--dtype", dtype, "--max-new-tokens", 4))
        for dtype in ("float32", "bfloat16", "float16")
    )
    assert max(halves) < 0.6 * full


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_16_bits_are_as_near_to_float32_as_pytorchs(dtype, expected, tokenizer, tmp_path):
    saved = tmp_path / "logits.npy"
    text_of(PUBLISHED, PROMPT, *GREEDY, "--max-new-tokens", 1, "--dtype", dtype, "--save-logits", saved)
    peer = GPT2LMHeadModel.from_pretrained(PUBLISHED, dtype=getattr(torch, dtype))
    theirs = generate(peer, tokenizer.encode(PROMPT), 1, do_sample=False)[1]
    our_error, their_error = (np.std(logits[0] - expected[1][0]) for logits in (np.load(saved), theirs))
    assert our_error < 2 * their_error


def test_untied_head_and_another_inner_width(tokenizer, tmp_path):
    other = save_tiny(tmp_path, tie_word_embeddings=False, n_inner=5)
    ids = generate(other, tokenizer.encode(PROMPT), 8, do_sample=False)[0]
    assert ids_of(tmp_path, PROMPT, *GREEDY, "--max-new-tokens", 8) == ids


def random_text(ranges: list[tuple[int, int]]) -> str:
    draw = random.Random(0)
    return "".join(chr(draw.randint(*draw.choice(ranges))) for _ in range(1500))


HARD_TEXTS = {
    "contractions": "I'm sure they'll say it's O'Neill's; WE'VE, 'tis ''d don\u2019t 's'll",
    "spaces": "  a b\t\tc \n\n d\r\n\ne \u00a0f\u2003\u2003g\u3000 \u0085h \x1c\x1f i \u180e\u180ej \v\f   ",
    "numbers": "3.14159 1,000,000 x2y 1e-9 \u00bd \u2167 \u0663\u0664 \u00b2 12345678901234567890",
    "scripts": "naïve cafe\u0301 Straße Ελληνικά русский 日本語のテキスト 한국어 עברית العربية हिन्दी ไทย",
    "emoji": "👩\u200d👩\u200d👧 🇳🇱 👍🏽\ufe0f \U0010ffff \ufffd \ufeff\u200b\u00ad",
    "special": "a<|endoftext|>b <|endoftext|> <|endoftext|><|endoftext|>\n<|endoftext <|ENDOFTEXT|>",
    "code": '--help if (x != y) { printf("%s\\n", p->q[0]); } // ====== https://a.b/c?d=e#f',
    "one long word": "a" * 3001 + "ab" * 500,
    "random ascii": random_text([(1, 127), (97, 122), (32, 32)]),
    "random unicode": random_text([(32, 126), (0x80, 0x52F), (0x2000, 0x206F), (0x4E00, 0x9FA5)]),
}


@pytest.mark.parametrize("name", HARD_TEXTS)
def test_tokenizer(name, tiny, tokenizer):
    text = HARD_TEXTS[name]
    assert ids_of(tiny, text, "--max-new-tokens", 0) == tokenizer.encode(text)
    assert text_of(tiny, text, "--max-new-tokens", 0) == text + "\n"


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """A fine-tuned model with tokens of its own, as save_pretrained leaves it, and its tokenizer."""
    folder = tmp_path_factory.mktemp("extended")
    tokenizer = AutoTokenizer.from_pretrained(PUBLISHED)
    tokenizer.add_special_tokens({"pad_token": "[PAD]"})
    tokenizer.add_tokens(["<user>", "<user>:", "用 户"])
    save_tiny(folder, vocab_size=len(tokenizer))
    for name in ("vocab.json", "merges.txt"):
        (folder / name).unlink()
    tokenizer.save_pretrained(folder)
    return folder, tokenizer


@pytest.mark.parametrize("form", ["pairs", "lines", "separate files"])
def test_each_form_of_a_saved_tokenizer(form, extended, tmp_path):
    folder, tokenizer = shutil.copytree(extended[0], tmp_path / "copy"), extended[1]
    joined = folder / "tokenizer.json"
    if form == "lines":
        contents = json.loads(joined.read_bytes())
        contents["model"]["merges"] = [*map(" ".join, contents["model"]["merges"])]
        joined.write_text(json.dumps(contents))
    if form == "separate files":
        joined.unlink()
        for name in ("vocab.json", "merges.txt"):
            shutil.copy(PUBLISHED / name, folder)
        (folder / "added_tokens.json").write_text(json.dumps(tokenizer.get_added_vocab()))
    text = "<user>: a <user>b[PAD][PAD] <use 用 户" + HARD_TEXTS["special"] + HARD_TEXTS["random ascii"]
    assert ids_of(folder, text, "--max-new-tokens", 0) == tokenizer.encode(text)
    assert text_of(folder, text, "--max-new-tokens", 0) == text + "\n"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"normalizer": {"type": "Lowercase"}}, '"normalizer" must be null'),
        ({"pre_tokenizer": {"add_prefix_space": True}}, '"add_prefix_space" must be false'),
        ({"post_processor": {"single": [{}, {}]}}, "adds tokens around"),
        ({"added_tokens": [{"lstrip": True}]}, '"lstrip" must be false'),
        ({"added_tokens": [{"id": 1}]}, 'needs a "content"'),
        ({"model": {}}, 'with a "vocab"'),
        ({"model": {"vocab": {}, "merges": [["a"]]}}, "merge 0 is not two tokens"),
    ],
)
def test_tokenizer_of_another_kind(change, words, extended, tmp_path):
    joined = shutil.copytree(extended[0], tmp_path / "copy") / "tokenizer.json"
    joined.write_text(json.dumps(json.loads(joined.read_bytes()) | change))
    assert words in refusal(joined.parent, PROMPT)


def test_quantised_weights_are_refused(tiny, tmp_path):
    path = shutil.copytree(tiny, tmp_path / "copy") / "model.safetensors"
    state, name = load_file(tiny / path.name), "transformer.h.0.mlp.c_fc.weight"
    save_file(state | {name: state[name].to(torch.int8)}, path)
    assert f"{name} is int8" in refusal(path.parent, PROMPT, "--dtype", "float16")


def test_stray_bytes_print_as_replacement_characters(tiny, tokenizer):
    options = ("--top-k", 0, "--temperature", 100, "--max-new-tokens", 300)
    text = text_of(tiny, "x", *options)
    assert "\ufffd" in text
    assert text == tokenizer.decode(ids_of(tiny, "x", *options), clean_up_tokenization_spaces=False) + "\n"


def test_empty_prompt_starts_a_text(tiny):
    assert ids_of(tiny, "", *GREEDY) == ids_of(tiny, "<|endoftext|>", *GREEDY)[1:]


def test_context_ends_the_text_and_bounds_the_prompt(tiny):
    finished = run(tiny, " a" * (TINY_CONTEXT - 2), "--ids")
    assert (finished.returncode, len(finished.stdout.split())) == (0, TINY_CONTEXT)
    assert b"context of 8192 tokens is full" in finished.stderr
    assert "has 1025 tokens, but the model's context holds 1024" in refusal(PUBLISHED, " a" * 1025)


def test_merges_with_windows_line_ends(tiny, tokenizer, tmp_path):
    merges = shutil.copytree(tiny, tmp_path / "copy") / "merges.txt"
    merges.write_bytes(merges.read_bytes().replace(b"\n", b"\r\n"))
    assert ids_of(merges.parent, PROMPT, "--max-new-tokens", 0) == tokenizer.encode(PROMPT)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "vocab.json", "merges.txt"])
def test_file_that_is_cut_short_or_missing(name, tiny, tmp_path):
    path = shutil.copytree(tiny, tmp_path / "copy") / name
    os.truncate(path, path.stat().st_size // 2)
    assert str(path) in refusal(path.parent, PROMPT)
    path.unlink()
    assert f"cannot read {path}" in refusal(path.parent, PROMPT)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"model_type": "llama"}, '"model_type" must be "gpt2"'),
        ({"n_layer": 3}, "lacks transformer.h.2.ln_1"),
        ({"n_layer": 1}, "has more layers"),
        ({"n_embd": 16}, "[50257, 8] in model.safetensors, but [50257, 16] by config.json"),
        ({"n_head": "2"}, 'needs "n_head"'),
    ],
)
def test_config_that_does_not_fit(change, words, tiny, tmp_path):
    config = shutil.copytree(tiny, tmp_path / "copy") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    assert words in refusal(config.parent, PROMPT)


def test_mistakes_on_the_command_line(tiny):
    assert "at byte 3: UTF-8 error" in refusal(tiny, b"caf\xe9 au lait")
    assert "bfloat16" in refusal(tiny, PROMPT, "--dtype", "int8", status=2)
    assert "from 0 to 1" in refusal(tiny, PROMPT, "--top-p", 2, status=2)
    assert text_of(tiny, PROMPT, "--help").startswith("Usage: gpt2")
