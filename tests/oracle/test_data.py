"""Samplers, splits, image folders and transforms, against PyTorch and torchvision."""

import itertools
import os
import sys

import pytest
import torch
from calls import plain
from exchange import share, to_torch
from library import ffi, lib, raise_pending_error
from torch.utils import data

sys.path.append(os.environ["TORCHVISION"])  # tests/data/data.mk installs it and sets this
from torchvision import datasets, transforms
from torchvision.transforms import functional

SEEDS = [0, 7, 2**40 + 3]


def numbers(count: int):
    columns = plain.dict_new()
    plain.dict_set(columns, "x", share(torch.arange(count)))
    return plain.dataset_from_tensors(columns)


def epoch_of(loader) -> list[list[int]]:
    batches, batch = [], ffi.new("tensor_dict **")
    while lib.tensor_loader_next(loader, batch) == 1:
        batches.append(to_torch(plain.dict_get(batch[0], "x")).tolist())
    raise_pending_error()
    return batches


def seeded(seed: int) -> torch.Generator:
    return torch.Generator().manual_seed(seed)


SIZE = 37
PICKS = [30, 2, 2, 11, 36, 0, 5]
WEIGHTS = torch.arange(SIZE) % 5 / 3
SAMPLERS = {  # ours, and PyTorch's for a generator
    "sequential": (lambda: plain.sampler_sequential(SIZE), lambda g: data.SequentialSampler(range(SIZE))),
    "subset": (
        lambda: plain.sampler_subset_random(share(torch.tensor(PICKS))),
        lambda g: data.SubsetRandomSampler(PICKS, g),
    ),
}
for count, replacement in itertools.product([1, 20, SIZE, 100], [False, True]):
    SAMPLERS[f"random-{count}-{replacement}"] = (
        lambda n=count, r=replacement: plain.sampler_random(SIZE, {"num_samples": n, "replacement": r}),
        lambda g, n=count, r=replacement: data.RandomSampler(range(SIZE), r, n, g),
    )
for count, replacement in [(1, True), (100, True), (1, False), (20, False)]:
    SAMPLERS[f"weighted-{count}-{replacement}"] = (
        lambda n=count, r=replacement: plain.sampler_weighted(share(WEIGHTS), n, r),
        lambda g, n=count, r=replacement: data.WeightedRandomSampler(WEIGHTS, n, r, g),
    )


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_sampler_gives_pytorchs_batches(name):
    ours, theirs = SAMPLERS[name]
    for seed, workers, drop_last in zip(SEEDS, [0, 2, 1], [False, False, True], strict=True):
        options = {
            "batch_size": 6,
            "sampler": ours(),
            "seed": seed,
            "num_workers": workers,
            "drop_last": drop_last,
        }
        loader = plain.loader_new(numbers(SIZE), options)
        for epoch in range(3):
            expected = data.DataLoader(
                range(SIZE), 6, sampler=theirs(seeded(seed + epoch)), drop_last=drop_last
            )
            assert plain.loader_length(loader) == len(expected)
            assert epoch_of(loader) == [batch.tolist() for batch in expected]


@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize("shuffle", [False, True])
def test_each_rank_gets_pytorchs_share(shuffle, drop_last):
    for size, replicas, seed in itertools.product([1, 2, 12, 13], [1, 2, 5], SEEDS):
        for rank in range(replicas):
            theirs = data.DistributedSampler(range(size), replicas, rank, shuffle, seed, drop_last)
            options = {"seed": seed, "no_shuffle": not shuffle, "drop_last": drop_last}
            loader = plain.loader_new(
                numbers(size), {"sampler": plain.sampler_distributed(size, replicas, rank, options)}
            )
            for epoch in range(2):
                theirs.set_epoch(epoch)
                assert epoch_of(loader) == [[index] for index in theirs]


def test_the_first_epoch_draws_what_pytorchs_does():
    torch.manual_seed(1)
    plain.manual_seed(1)
    assert epoch_of(plain.loader_new(numbers(3), None)) == [
        batch.tolist() for batch in data.DataLoader(range(3))
    ]
    assert torch.equal(to_torch(plain.rand([3], None)), torch.rand(3))


@pytest.mark.filterwarnings("ignore:Length of split")
@pytest.mark.parametrize(
    "lengths", [[30, 7], [0, 37], [1], [0.8, 0.2], [0.3, 0.3, 0.4], [0.01, 0.01, 0.98], [0.1] * 10]
)
def test_a_random_split_is_pytorchs(lengths):
    for seed in SEEDS:
        plain.manual_seed(seed)
        parts = ffi.new("tensor_dataset *[]", len(lengths))
        assert lib.tensor_dataset_random_split(numbers(SIZE), lengths, len(lengths), parts)
        for ours, theirs in zip(parts, data.random_split(range(SIZE), lengths, seeded(seed)), strict=True):
            assert epoch_of(plain.loader_new(ours, None)) == [[index] for index in theirs]


def test_an_image_folder_is_in_torchvisions_order(tmp_path):
    classes = ["b", "B", "a b", "a", "a-1", "10", "9", "é", "\uff5e", "😀"]
    folders = ["", "x", "x/y", "x-1", "x y", "X", "x.png"]
    names = ["2.png", "10.PNG", "A.jpg", "a.JpEg", "é.tif", "_.webp", "notes.txt", "Thumbs.db", "a.png.txt"]
    for parts in itertools.product(classes, folders, names):
        path = tmp_path.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (tmp_path / "linked").symlink_to("a/x")
    (tmp_path / "stray.png").touch()

    decode = ffi.callback("tensor_decode_fn", lambda path, user: plain.zeros([1, 1, 1], torch.uint8).handle)
    ours, theirs = plain.dataset_image_folder(str(tmp_path), decode, None), datasets.ImageFolder(tmp_path)
    count = plain.dataset_class_count(ours)
    assert [ffi.string(plain.dataset_class_name(ours, i)).decode() for i in range(count)] == theirs.classes
    assert theirs.samples == [
        (
            ffi.string(plain.dataset_path(ours, i)).decode(),
            plain.item_int(plain.dict_get(plain.dataset_get(ours, i), "label")),
        )
        for i in range(plain.dataset_length(ours))
    ]


MEAN, STD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
TALL = {"min_scale": 0.9, "min_ratio": 0.1, "max_ratio": 0.2}
WIDE = {"min_scale": 0.9, "min_ratio": 5, "max_ratio": 9}
TRANSFORMS = [  # our call with its arguments, and torchvision's
    ("to_float", [], transforms.ConvertImageDtype(torch.float32)),
    ("hflip", [], functional.hflip),
    ("vflip", [], functional.vflip),
    ("random_hflip", [0.5], transforms.RandomHorizontalFlip()),
    ("random_vflip", [0.3], transforms.RandomVerticalFlip(0.3)),
    ("random_crop", [9, 12, 0], transforms.RandomCrop((9, 12))),
    ("random_crop", [16, 16, 4], transforms.RandomCrop(16, 4)),
    ("random_resized_crop", [8, 11, None], transforms.RandomResizedCrop((8, 11))),
    ("random_resized_crop", [8, 8, TALL], transforms.RandomResizedCrop(8, (0.9, 1), (0.1, 0.2))),
    ("random_resized_crop", [8, 8, WIDE], transforms.RandomResizedCrop(8, (0.9, 1), (5, 9))),
    *[("resize_shorter", [size], transforms.Resize(size)) for size in [5, 9, 32]],
    *[("resize", size, transforms.Resize(size)) for size in [[1, 1], [7, 5], [9, 40], [50, 12]]],
    *[("center_crop", size, transforms.CenterCrop(size)) for size in [[2, 5], [4, 7], [10, 8], [40, 41]]],
    *[
        ("crop", box, lambda image, box=box: functional.crop(image, *box))
        for box in [[1, 2, 3, 4], [-2, -3, 5, 6], [5, 6, 40, 40], [-1, -1, 50, 50]]
    ],
]


def images(dtype: torch.dtype):
    for seed, shape in enumerate([(3, 9, 12), (3, 31, 18), (3, 20, 35), (2, 3, 16, 16)] * 2):
        image = torch.randint(256, shape, generator=seeded(seed)).to(dtype)
        as_decoded = image.movedim(-3, -1).contiguous().movedim(-1, -3)
        yield seed, as_decoded if seed >= 4 else image


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(("name", "arguments", "theirs"), TRANSFORMS, ids=[row[0] for row in TRANSFORMS])
def test_a_transform_is_torchvisions(name, arguments, theirs, dtype):
    for seed, image in images(dtype):
        torch.manual_seed(seed)
        plain.manual_seed(seed)
        got, expected = to_torch(getattr(plain, "image_" + name)(share(image), *arguments)), theirs(image)
        if "resize" in name:
            # torchvision finds its float32 weights less accurately than we do, so its float64 answer decides.
            torch.manual_seed(seed)
            expected = theirs(image.double())
            assert got.dtype == dtype
        if "resize" in name and dtype == torch.uint8:
            torch.testing.assert_close(got.double(), expected, atol=0.5 + 1e-4, rtol=0)  # a nearest byte
        else:
            torch.testing.assert_close(got, expected.to(dtype) if "resize" in name else expected)
        assert torch.equal(to_torch(plain.rand([2], None)), torch.rand(2))


def test_normalize_is_torchvisions():
    for _, image in images(torch.float32):
        got = plain.image_normalize(share(image), share(MEAN), share(STD))
        torch.testing.assert_close(to_torch(got), functional.normalize(image, MEAN, STD))
