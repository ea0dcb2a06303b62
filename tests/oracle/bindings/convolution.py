"""Convolution, pooling and resizing."""

from binding import bind, derive
from calls import require
from library import ffi


def padding_options(padding) -> dict:
    """PyTorch's padding, which may be a word, as fields of tensor_conv_options."""
    return {"same_padding": padding == "same"} if isinstance(padding, str) else {"padding": padding}


def adaptive_size(size) -> list[int]:
    """The size of adaptive pooling."""
    sizes = list(size) if isinstance(size, tuple | list) else [size]
    require(-1 not in sizes, "a size of -1, which stands for None")
    return [-1 if each is None else each for each in sizes]


def resize_options(size=None, scale_factor=None, mode="nearest", **rest) -> dict:
    factors = list(scale_factor) if isinstance(scale_factor, tuple | list) else [scale_factor or 0]
    return {
        "size": size,
        "scale_factor": ffi.new("double[3]", factors),
        "mode": mode.replace("-", "_"),
    } | rest


def _bind_family(axes: str) -> None:
    def overloads(stem: str) -> str:
        return " ".join(stem + axes + suffix for suffix in ("", "_with", "_with_indices"))

    @bind(f"F.conv{axes}", functions=overloads("conv"))
    def _(c, input, weight, bias=None, stride=1, padding=0, dilation=1, groups=1):
        require(groups != 0, "no groups, which stands for the default")
        options = {"stride": stride, "dilation": dilation, "groups": groups} | padding_options(padding)
        return getattr(c, f"conv{axes}_with")(input, weight, bias, options)

    @bind(f"F.max_pool{axes}", functions=overloads("max_pool"))
    def _(c, input, kernel_size, return_indices=False, **options):
        suffix = "_with_indices" if return_indices else "_with"
        return getattr(c, f"max_pool{axes}{suffix}")(input, kernel_size, options)

    @bind(f"F.avg_pool{axes}", functions=overloads("avg_pool"))
    def _(c, input, kernel_size, *args, **kwargs):
        names = ("stride", "padding", "ceil_mode", "count_include_pad", "divisor_override")
        options = dict(zip(names, args, strict=False)) | kwargs
        options["no_count_include_pad"] = not options.pop("count_include_pad", True)
        require(options.get("divisor_override") != 0, "a divisor of 0, which stands for None")
        return getattr(c, f"avg_pool{axes}_with")(input, kernel_size, options)

    @bind(f"F.adaptive_avg_pool{axes}", functions=overloads("adaptive_avg_pool"))
    def _(c, input, output_size):
        return getattr(c, f"adaptive_avg_pool{axes}")(input, adaptive_size(output_size))

    @bind(f"F.adaptive_max_pool{axes}", functions=overloads("adaptive_max_pool"))
    def _(c, input, output_size, return_indices=False):
        suffix = "_with_indices" if return_indices else ""
        return getattr(c, f"adaptive_max_pool{axes}{suffix}")(input, adaptive_size(output_size))


_bind_family("1d")
_bind_family("2d")
derive("F.conv_transpose1d F.conv_transpose2d", bias=None)
derive("F.unfold", "unfold_patches")


@bind("F.interpolate F.upsample_nearest")
def _(c, input, *args, **kwargs):
    return c.interpolate(input, resize_options(*args, **kwargs))


@bind("F.upsample_bilinear")
def _(c, input, size=None, scale_factor=None):
    return c.interpolate(input, resize_options(size, scale_factor, "bilinear", align_corners=True))
