"""Matrix and tensor products."""

from binding import bind, derive

derive("matmul dot vdot mv mm bmm inner outer kron cross")
derive("addmm addmv baddbmm addbmm addr", beta=1, alpha=1)
derive("F.linear F.bilinear", bias=None)
bind("linalg.cross", lambda c, a, b, dim=-1: c.cross_dim(a, b, dim))
bind("einsum", lambda c, operands, equation: c.einsum(equation, operands))


@bind("tensordot")
def tensordot(c, a, b, dims=2):
    return c.tensordot(a, b, dims) if isinstance(dims, int) else c.tensordot_dims(a, b, *dims)
