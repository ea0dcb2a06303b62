"""What the benchmark measures. Rows are float32 unless their title says otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from arrays import CODES, DTYPES, Input

K, M = 1 << 10, 1 << 20
GPT2_PARAMETERS, GPT2_POSITION_TABLE, GPT2_VOCABULARY = 124_439_808, 1024 * 768, 50257


@dataclass(frozen=True)
class Target:
    speed: float
    share: float = 0  # of the row's limit
    either: bool = False  # one of the two is enough

    def is_met(self, speed: float, share: float) -> bool:
        return (any if self.either else all)((speed >= self.speed, share >= self.share))

    def __str__(self) -> str:
        joint = "or" if self.either else "and"
        return f"{self.speed:g}x" + (f" {joint} {self.share:.0%}" if self.share else "")


@dataclass(frozen=True)
class Work:
    """What a contestant is asked to do."""

    op: str
    inputs: tuple[Input, ...] = ()
    arguments: tuple[int, ...] = ()
    with_autograd: bool = False


@dataclass(frozen=True)
class Row:
    title: str
    work: Work
    target: Target
    limit: Work | None = None  # the least that the machine must do for it, as machine.c takes it
    only_peer: str | None = None
    tolerance: float | None = None  # if not that of the result's dtype
    checked_calls: int = 1
    is_destructive: bool = False  # a call changes what the next would do, so each is prepared anew


def floats(*shape: int, dtype: str = "float32") -> Input:
    return Input(shape, dtype)


def integers(below: int, *shape: int, dtype: str = "int64") -> Input:
    return Input(shape, dtype, below)


def call(op: str, *operands: Input | int) -> Work:
    inputs = tuple(operand for operand in operands if isinstance(operand, Input))
    return Work(op, inputs, tuple(operand for operand in operands if isinstance(operand, int)))


def recorded(work: Work) -> Work:
    return replace(work, with_autograd=True)


def traffic(work: Work, written: int) -> Work:
    return call("move", sum(spec.bytes for spec in work.inputs), written)


# ---- Operators ----


def small() -> Iterator[Row]:
    square = floats(4, 4)
    for work in call("add", square, square), call("view", square), call("matmul", square, square):
        yield Row(f"{work.op} 4x4", work, Target(10), only_peer="libtorch")
        yield Row(f"{work.op} 4x4, autograd", recorded(work), Target(10), only_peer="libtorch")


def arithmetic() -> Iterator[Row]:
    for title, work in {
        "add 64K": call("add", floats(64 * K), floats(64 * K)),
        "div 65,521": call("div", floats(65521), Input((65521,), values="positive")),
        "add 256x256 + row": call("add", floats(256, 256), floats(256)),
        "mul 255x257 * column": call("mul", floats(255, 257), floats(255, 1)),
        "add 64K, every other": call("add", floats(64 * K).strided(2), floats(64 * K)),
        "to float16 64K": call("to", floats(64 * K), CODES["float16"]),
        "uint8 to float32 64K": call("to", integers(256, 64 * K, dtype="uint8"), CODES["float32"]),
    }.items():
        yield Row(title, work, Target(1.1))


def large() -> Iterator[Row]:
    for title, work, written in (
        ("add 16M", call("add", floats(16 * M), floats(16 * M)), 64 * M),
        ("mul 4093x4099 * row", call("mul", floats(4093, 4099), floats(4099)), 4 * 4093 * 4099),
        ("to bfloat16 16M", call("to", floats(16 * M), CODES["bfloat16"]), 32 * M),
        ("float16 to float32 16M", call("to", floats(16 * M, dtype="float16"), CODES["float32"]), 64 * M),
    ):
        yield Row(title, work, Target(1.5, 0.85), traffic(work, written))


def maths() -> Iterator[Row]:
    for op in "exp", "log", "sin", "tanh", "sigmoid", "gelu":
        values = Input((64 * K,), values="positive" if op == "log" else "any")
        yield Row(f"{op} 64K", call(op, values), Target(1.5))
    yield Row("exp 1001x999 of 1001x1200", call("exp", floats(1001, 999).strided(1200, 1)), Target(1.5))
    yield Row("log 64K, float64", call("log", Input((64 * K,), "float64", values="positive")), Target(1.5))


def copy() -> Iterator[Row]:
    pictures = integers(256, 32, 224, 224, 3, dtype="uint8")
    for title, work, written in (
        ("transposed copy 2048x2048", call("contiguous", floats(2048, 2048).transposed()), 16 * M),
        ("transposed copy 1001x1503", call("contiguous", floats(1001, 1503).transposed()), 4 * 1001 * 1503),
        ("uint8 NHWC to float32 NCHW, 32x224x224x3", call("to_planes", pictures), 4 * pictures.bytes),
        ("cat 4 of 1024x1024, axis 0", call("cat", *[floats(K, K)] * 4, 0), 16 * M),
        ("cat 8 of 4099x13, axis 1", call("cat", *[floats(4099, 13)] * 8, 1), 32 * 4099 * 13),
        ("mask select, half of 1M", call("masked_select", floats(M), Input((M,), "bool")), 2 * M),
    ):
        yield Row(title, work, Target(3), traffic(work, written))


def reduce() -> Iterator[Row]:
    target = Target(1.5, 0.85, either=True)
    block = floats(128, 10, 3, 64, 64)
    for op, result_bytes in {"sum": 4, "mean": 4, "max": 12, "argmax": 8}.items():
        for axis, size in enumerate(block.shape):
            work = call(op, block, axis)
            written = block.bytes // 4 // size * result_bytes
            yield Row(f"{op} 128x10x3x64x64, axis {axis}", work, target, traffic(work, written))
    work = call("sum", floats(1001, 999).strided(1200, 1), 0)
    yield Row("sum 1001x999 of 1001x1200, axis 0", work, target, traffic(work, 4 * 999))


def layers() -> Iterator[Row]:
    scores, classes, tokens, width = floats(256, 1000), integers(1000, 256), floats(512, 768), floats(768)
    for title, work, gradient in (
        ("softmax 256x1000", call("softmax", scores, 1), (scores,)),
        ("layer norm 512x768", call("layer_norm", tokens, width, width), (tokens,)),
        ("cross-entropy 256x1000", call("cross_entropy", scores, classes), ()),
    ):
        yield Row(title, work, Target(1.3))
        backward = Work(f"{work.op}_backward", work.inputs + gradient, work.arguments, with_autograd=True)
        yield Row(f"{title}, and backward", backward, Target(1.3))
    yield Row("softmax 333x777, axis 0", call("softmax", floats(333, 777), 0), Target(1.3))


def index() -> Iterator[Row]:
    keys = Input((M,), values="distinct")
    for title, work in {
        "sort with indices 1M": call("sort", keys),
        "top 100 of 1M": call("topk", keys, 100),
        "randn 1M": call("randn", M),
        "gather 1024x1024, axis 1": call("gather", floats(K, K), integers(K, K, K), 1),
        "gather 999x1001, axis 0": call("gather", floats(999, 1001), integers(999, 999, 1001), 0),
        "index_add 16K rows of 64 to 4K": call(
            "index_add", floats(4 * K, 64), integers(4 * K, 16 * K), floats(16 * K, 64), 0
        ),
        "index_add 1M to 65,521": call("index_add", floats(65521), integers(65521, M), floats(M), 0),
    }.items():
        yield Row(title, work, Target(2))


# ---- Products ----


def multiply(left: str, right: str, dtype: str = "float32") -> Row:
    """Shapes are written as 64x32, or as 64x32ᵀ for that shape transposed in memory."""

    def factor(text: str) -> Input:
        dense = floats(*map(int, text.rstrip("ᵀ").split("x")), dtype=dtype)
        return dense.transposed() if text.endswith("ᵀ") else dense

    a, b = factor(left), factor(right)
    title = f"{left} @ {right}" + ("" if dtype == "float32" else f", {dtype}")
    if DTYPES[dtype].itemsize == 2:
        return Row(title, call("narrow_matmul", a, b), Target(1))
    work = call("matmul", a, b)
    if min(len(a.shape), len(b.shape)) == 1:
        return Row(title, work, Target(1), traffic(work, 0))
    # A float64 operation takes the room of two in float32.
    flops = 2 * (a.bytes // 4) * b.shape[-1]
    return Row(title, work, Target(1, 0.85 if min(a.shape + b.shape) >= K else 0), call("fma", flops))


def product() -> Iterator[Row]:
    for dtype, sizes in {
        "float32": (64, 128, 256, 512, 1024, 2048),
        "float64": (64, 256, 1024, 2048),
    }.items():
        for size in sizes:
            yield multiply(f"{size}x{size}", f"{size}x{size}", dtype)
        yield multiply("511x777", "777x333", dtype)
    yield multiply("1024x1024ᵀ", "1024x1024")
    yield multiply("1024x1024", "1024x1024ᵀ")
    yield multiply("1024x1024ᵀ", "1024x1024ᵀ")
    yield multiply("512x512ᵀ", "512x512", "float64")
    yield multiply("512x512", "512x512ᵀ", "float64")
    yield multiply("512x512ᵀ", "512x512ᵀ", "float64")


def thin() -> Iterator[Row]:
    yield multiply("32x256", "256x1024ᵀ")
    yield multiply("1024x32ᵀ", "32x256")
    yield multiply("8x1024", "1024x1024")
    yield multiply("4099x257", "257x10")
    yield multiply("64x64x64", "64x64x64")
    yield multiply("12x197x64", "12x64x197ᵀ")
    yield multiply("1024x1024", "1024")
    yield multiply("1024", "1024x1024")
    yield multiply("4093x2053", "2053", "float64")


def narrow() -> Iterator[Row]:
    yield multiply("1024x1024", "1024x1024", "bfloat16")
    yield multiply("255x777", "777x333ᵀ", "bfloat16")
    yield multiply("1x768", "768x3072ᵀ", "bfloat16")
    yield multiply("256x512", "512x512ᵀ", "float16")
    yield multiply("1x768", "768x3072ᵀ", "float16")


# ---- Training steps and models ----


def weights(*shape: int) -> Input:
    return Input(shape, scale=0.05)


def linear(inputs: int, outputs: int) -> list[Input]:
    return [weights(outputs, inputs), weights(outputs)]


def train_linear(batch: int) -> Work:
    return call("train_linear", floats(batch, 331), floats(batch, 1), *linear(331, 1))


def train_mlp(batch: int) -> Work:
    return call("train_mlp", floats(batch, 784), integers(10, batch), *linear(784, 256), *linear(256, 10))


def train_lstm(steps: int) -> Work:
    gates = [weights(1024, 64), weights(1024, 256), weights(1024), weights(1024)]
    return call("train_lstm", floats(steps, 32, 64), integers(64, steps * 32), *gates, *linear(256, 64))


def train_cnn(batch: int) -> Work:
    blocks = [weights(16, 1, 3, 3), floats(16), weights(16), weights(32, 16, 3, 3), floats(32), weights(32)]
    head = linear(32 * 7 * 7, 128) + linear(128, 10)
    return call("train_cnn", floats(batch, 1, 28, 28), integers(10, batch), *blocks, *head)


def train() -> Iterator[Row]:
    for title, work, speed in (
        ("Linear(331, 1) step, batch 64", train_linear(64), 5),
        ("MLP 784-256-10 step, batch 128", train_mlp(128), 2),
        ("LSTM 64-256 step, batch 32 x 64", train_lstm(64), 1.3),
        ("Fashion-MNIST CNN step, batch 128", train_cnn(128), 1.3),
    ):
        # The later losses show that the gradients and the updates were right.
        yield Row(title, work, Target(speed), tolerance=1e-3, checked_calls=3)


def gpt2_prompt(tokens: int) -> Work:
    return call("gpt2_prompt", integers(GPT2_VOCABULARY, tokens), CODES["float32"])


def resnet18(batch: int) -> Work:
    return call("resnet18", floats(batch, 3, 224, 224))


def models() -> Iterator[Row]:
    context = 64
    # Each token reads every weight but those of other positions, and the keys and values of 12 layers.
    elements = GPT2_PARAMETERS - GPT2_POSITION_TABLE + 12 * 2 * context * 768
    for dtype, tolerance in {"float32": 1e-4, "bfloat16": 0.05, "float16": 0.01}.items():
        work = call(
            "gpt2_decode", integers(GPT2_VOCABULARY, context), integers(GPT2_VOCABULARY, 1), CODES[dtype]
        )
        limit = call("move", elements * DTYPES[dtype].itemsize, 0)
        yield Row(
            f"GPT-2 next token, {dtype}", work, Target(1.5, 0.85, either=True), limit, tolerance=tolerance
        )
    yield Row("GPT-2 prompt of 256 tokens", gpt2_prompt(256), Target(1), tolerance=1e-4)
    yield Row("GPT-2 module.half()", call("gpt2_half"), Target(2), is_destructive=True)
    for batch in 1, 16:
        yield Row(f"ResNet-18, batch {batch}", resnet18(batch), Target(1), tolerance=1e-4)


GROUPS = {
    group.__name__: list(group())
    for group in (
        small,
        arithmetic,
        large,
        maths,
        copy,
        reduce,
        layers,
        index,
        product,
        thin,
        narrow,
        train,
        models,
    )
}
