"""PyTorch's loss modules. In C each is a function; a container holds its weights, as a user's model would."""

import functools
import inspect

from binding import call_first_fit
from calls import plain
from library import Tensor, ffi
from torch import nn

from module_db.binding import bind
from module_db.sides import by_name

FUNCTIONS = {
    "MSELoss": "mse_loss",
    "L1Loss": "l1_loss",
    "SmoothL1Loss": "smooth_l1_loss",
    "HuberLoss": "huber_loss",
    "NLLLoss": "nll_loss",
    "CrossEntropyLoss": "cross_entropy",
    "BCELoss": "binary_cross_entropy",
    "BCEWithLogitsLoss": "binary_cross_entropy_with_logits",
    "KLDivLoss": "kl_div",
    "PoissonNLLLoss": "poisson_nll_loss",
    "GaussianNLLLoss": "gaussian_nll_loss",
    "SoftMarginLoss": "soft_margin_loss",
    "MultiLabelSoftMarginLoss": "multilabel_soft_margin_loss",
    "MultiMarginLoss": "multi_margin_loss",
    "HingeEmbeddingLoss": "hinge_embedding_loss",
    "MarginRankingLoss": "margin_ranking_loss",
    "CosineEmbeddingLoss": "cosine_embedding_loss",
}
SETTINGS = []  # keeps alive what the containers point to


def _construct(name: str, *args, **kwargs):
    given = inspect.signature(getattr(nn, name)).bind(*args, **kwargs).arguments
    SETTINGS.append(ffi.new_handle(given))
    container = plain.module_new(name, ffi.NULL, SETTINGS[-1], ffi.NULL)
    for key, value in given.items():
        if isinstance(value, Tensor):
            plain.module_register_buffer(container, key, value, True)
    return container


def _forward(stem: str, container, *inputs):
    options = ffi.from_handle(plain.module_user(container)) | by_name(plain.module_buffers(container))
    return call_first_fit(plain, [stem + "_with"], inputs, options, {})


for name, stem in FUNCTIONS.items():
    bind(name, construct=functools.partial(_construct, name), forward=functools.partial(_forward, stem))
