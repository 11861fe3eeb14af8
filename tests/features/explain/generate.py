"""Random operands and expressions, for the differential tests."""

import numpy as np
import torch

LENGTHS = (0, 1, 1, 2, 3, 3, 4, 4, 6, 6)
DTYPES = ("float32",) * 4 + ("float64", "float16", "int64", "int32", "uint8", "bool", "complex64")
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", "<", "==", ">=", "@"]
SCALARS = ("2", "-1", "300", "0.5", "1e10", "True", "1j", "np.float64(2)", "np.int8(3)")

SHARED = """
    -{a} | ~{a} | abs({a}) | {a}.T | {a}.real | {a}.conj() | {a}.flatten() | {a}.ravel()
    {a}.squeeze() | {a}.swapaxes({axis}, {axis}) | {a}.reshape({shape}) | {a}.reshape(-1)
    {a}[{key}] | {a}[{key}] | {a}[{key}] | {a}[{a} > 0] | {a}.sum() | {a}.mean({axis})
    {a}.any() | {a}.argmax({axis}) | {a}.cumsum({axis}) | {a}.clip(0, 1) | {a}.diagonal()
    {m}.exp({a}) | {m}.sqrt({a}) | {m}.isnan({a}) | {m}.maximum({a}, {b}) | {m}.add({a}, {b})
    {m}.where({a} > 0, {a}, {b}) | {m}.where({a} > 0, {b}, {scalar}) | {m}.matmul({a}, {b})
    {m}.concatenate([{a}, {b}], axis={axis}) | {m}.stack([{a}, {b}, {a}], {axis})
    {m}.vstack([{a}, {b}]) | {m}.hstack(({a}, {b})) | {m}.dstack([{a}, {b}])
    {m}.column_stack([{a}, {b}]) | {m}.einsum({subscripts}, {a}, {b}) | {m}.dot({a}, {b})
    {m}.outer({a}, {b}) | {m}.broadcast_to({a}, {shape}) | {m}.moveaxis({a}, {axis}, {axis})
    {m}.flip({a}, ({axis},)) | {m}.zeros_like({a}) | {m}.sum({a}, {axis}, dtype={m}.{dtype})
    {m}.tile({a}, (2, 3)) | {m}.ones({shape}) | {m}.atleast_2d({a}) | {m}.roll({a}, 5, {axis})
    {m}.tril({a}) | {m}.tensordot({a}, {b}, 1) | {m}.kron({a}, {b}) | {m}.linalg.norm({a})
    {m}.arange({n}) * {a} | {m}.arange(1, 9.5, {n}) | {m}.eye({n}) @ {a} | {m}.linspace(0, 1, {n})
    {m}.linalg.svd({a}, full_matrices=False)[0] | {m}.linalg.pinv({a}) | {m}.linalg.det({a})
    {m}.diag({a}) | {m}.trace({a}) | {m}.diff({a}, {n}, {axis}) | {m}.rot90({a}) | {m}.cov({a})
    {m}.quantile({a}, 0.5, {axis}) | {m}.allclose({a}, {b})
"""
LIKE_NUMPY = """
    {a}.astype('{dtype}') | {a}.sum(axis={axis}, keepdims=True) | {a}.max(axis=({axis}, {axis}))
    {a}.std({axis}) | {a}.transpose() | {a}.copy() | {m}.expand_dims({a}, {axis}) | {a}.imag
    {m}.asarray({a}, dtype={m}.{dtype}) | {a}.repeat(3, {axis}) | {m}.concatenate([{a}, {b}], None)
    {a}.reshape({shape}, order='F') | {m}.median({a}, {axis}) | {a} * [1, 2, 3] | {m}.sort({a})
    {m}.pad({a}, (1, {n})) | {m}.pad({a}, {n}, mode='reflect') | {m}.delete({a}, {n}, {axis})
    {m}.append({a}, {b}) | {m}.append({a}, {b}, axis={axis}) | {m}.percentile({a}, [5, 95], {axis})
    {m}.take_along_axis({a}, {a}.argsort({axis}), {axis}) | {m}.searchsorted({a}, {b})
    {m}.isin({a}, {b})
"""
OWN = {
    "np": LIKE_NUMPY + """
        np.ascontiguousarray({a}) | np.asfortranarray({a}) | {a}.view('{dtype}') | {a}.ravel('K')
        {a}.astype('{dtype}', casting='{casting}')
        np.add({a}, {b}, casting='{casting}', dtype='{dtype}')
        {a}.astype('{dtype}', copy=False) | np.add.reduce({a}, {axis}) | np.multiply.outer({a}, {b})
        np.reshape({a}, {shape}, copy=False) | np.array([{a}, {b}])
        {a}[[0, 2]] | {a}[:, [[0], [1]]] | np.split({a}, 2, {axis})[1]
        np.unique({a}) | np.argwhere({a}) | np.where({a})[0] | np.random.normal(0, 1, {shape})
    """,
    "cupy": LIKE_NUMPY + "{a}[[0, 9]] | {a}[:, [[0], [-9]]] | {a}.take({b}.astype(int))",
    "jnp": LIKE_NUMPY + "{a}.at[{key}].add({b})",
    "torch": """
        {a}.view({shape}) | {a}.view(-1) | {a}.expand({shape}) | {a}.t() | {a}.contiguous()
        {a}.transpose({axis}, {axis}) | {a}.permute(2, 0, 1) | {a}.mT
        {a}.unsqueeze({axis}) | {a}.clone()
        {a}.to(torch.{dtype}) | {a}.float() | {a}.sum(dim={axis}, keepdim=True) | {a}.type_as({b})
        {a}.max({axis}).values | {a}.softmax({axis}) | {a}.flatten(1) | {a}.view(torch.{dtype})
        torch.cat([{a}, {b}], dim={axis}) | {a}.expand_as({b}) | {a}.view_as({b}) | {a}.detach()
        {a}.repeat(2, 1, 3) | {a}.narrow({axis}, 1, 2) | {a}.squeeze({axis}) | {a}.relu()
        {a}.unflatten({axis}, (2, -1)) | {a}.amax(({axis}, {axis})) | {a}[[0, 2]] | {a}.std({axis})
        F.linear({a}, {b}) | {a}.masked_fill({b} > 0, 0) | torch.bmm({a}, {b})
        {a}.to(memory_format=torch.channels_last) | {a}.div({b}, rounding_mode='floor')
        {a}.chunk(2, {axis})[-1] | {a}.split(2, dim={axis})[0] | torch.max({a}, {b}) | {a}.data
        {a}.type(torch.{dtype}) | torch.addmm(z, {a}, {b}) | {a}.select({axis}, 1)
        {a}.topk({n}, {axis}).indices | {a}.gather({axis}, ({b} < 0).long()) | {a}.nonzero()
        {a}.new_zeros({shape}) | torch.randn({shape}) | torch.randn_like({a}) | {a}.unbind({axis})
        torch.randint(5, {shape}) | {a}.repeat_interleave(2, {axis}) | torch.cdist({a}, {b})
        F.pad({a}, (1, {n})) | F.mse_loss({a}, {b}) | F.cross_entropy({a}, ({b} < 0).long())
        F.one_hot(({a} < 0).long(), {n}) | F.layer_norm({a}, ({n},))
        F.cosine_similarity({a}, {b}) | F.scaled_dot_product_attention({a}, {b}, {b})
        F.conv1d({a}, {b}) | F.max_pool2d({a}, 2, ceil_mode=True) | F.dropout({a}.float(), 0.1)
        F.adaptive_avg_pool2d({a}, {n}) | F.embedding({a}.long() * 0, {b})
    """,
}  # fmt: skip
STATEMENTS = (
    *("x {op}= {b}",) * 3,
    *("x[{key}] {op}= {b}", "x[{key}] = {b}", "{m}.add({a}, {b}, out=z)"),
    *("{m}.sum({a}, {axis}, out=z)", "{m}.matmul({a}, {b}, out=z)"),
)


def forms(text):
    return [form.strip() for line in text.splitlines() for form in line.split("|") if form.strip()]


def shapes(random):
    """Three shapes that often fit together, and sometimes do not."""
    first = [random.choice(LENGTHS) for _ in range(random.choice((0, 1, 2, 2, 2, 3, 3, 4)))]
    found = [first]
    for _ in range(2):
        other = first[random.randint(0, len(first)) * (random.random() < 0.4) :]
        other = [random.choices((n, 1, random.choice(LENGTHS)), (8, 1, 1))[0] for n in other]
        found.append(other[::-1] if random.random() < 0.15 else other)
    return found


def array(random, module, shape, device="cpu"):
    """Ones of a random dtype, in a random layout."""
    dtype, axes = random.choice(DTYPES), list(range(len(shape)))
    if random.random() < 0.4:
        random.shuffle(axes)
    ways = random.choices(
        ("dense", "step", "cut", "flip", "repeat"), (12, 1, 1, 1, 1), k=len(shape)
    )
    sizes = {"step": lambda n: 2 * n, "cut": lambda n: n + 1, "repeat": lambda n: 1}
    cuts = {"step": slice(None, None, 2), "cut": slice(1, None)}
    whole = [sizes.get(way, int)(n) for way, n in zip(ways, shape, strict=True)]
    stored, back = [whole[axis] for axis in axes], np.argsort(axes).tolist()
    if module is not torch:
        cuts["flip"] = slice(None, None, -1)
    key = (*(cuts.get(way, slice(None)) for way in ways), ...)
    if module is torch:
        grad = dtype in ("float32", "float64") and random.random() < 0.2
        made = torch.ones(stored, dtype=getattr(torch, dtype), device=device, requires_grad=grad)
        made = (made * 1 if grad and random.random() < 0.5 else made).permute(back)[key]
        made = made.expand(shape)
        return made.detach().requires_grad_() if grad and random.random() < 0.3 else made
    base = module if module.__name__ == "cupy" else np
    made = base.ones(stored, dtype).transpose(back)[key]
    made = base.broadcast_to(made, shape) if "repeat" in ways else made
    return made if module is base else module.asarray(made)


class _Blanks(dict):
    """Fills each blank of a form with something new."""

    def __init__(self, random, alias, depth, shapes):
        self.random, self.alias, self.depth, self.shapes = random, alias, depth, shapes

    def __missing__(self, blank):
        random = self.random
        match blank:
            case "a" | "b" if self.depth and random.random() < 0.5:
                return f"({expression(random, self.alias, self.depth - 1, self.shapes)})"
            case "shape":
                lengths = list(random.choice(self.shapes))
                if len(lengths) > 1 and random.random() < 0.5:
                    at = random.randrange(len(lengths) - 1)
                    lengths[at : at + 2] = [lengths[at] * lengths[at + 1]]
                elif random.random() < 0.5:
                    lengths.insert(random.randint(0, len(lengths)), random.choice((1, 2, -1)))
                return repr(tuple(lengths))
            case "key":
                parts = [
                    ":",
                    ":",
                    "::2",
                    "1:",
                    ":-1",
                    "::-1",
                    "0",
                    "-1",
                    "2",
                    "None",
                    "...",
                    "1:1",
                    "1:3",
                ]
                return ", ".join(random.choices(parts, k=random.choice((1, 1, 2, 2, 3))))
        return random.choice(
            {
                "a": "xxy",
                "b": "yyz",
                "n": (1, 2, 3, 4, 6),
                "m": [self.alias],
                "op": OPERATORS[:11],
                "axis": (0, 0, 1, -1, -1, -2, 2),
                "scalar": SCALARS,
                "dtype": DTYPES,
                "casting": ("no", "safe", "same_kind", "unsafe"),
                "subscripts": (
                    "'...i,...i'",
                    "'ij,jk->ik'",
                    "'ij,kj'",
                    "'...,...'",
                    "'i...,i->i'",
                ),
            }[blank]
        )


def expression(random, alias, depth, shapes):
    binary = random.choice(("{a} @@ {b}", "{a} @@ {b}", "{a} @@ {scalar}", "{scalar} @@ {a}"))
    form = binary.replace("@@", random.choice(OPERATORS))
    if random.random() < 0.75:
        form = random.choice(forms(SHARED + OWN[alias]))
    return form.format_map(_Blanks(random, alias, depth, shapes))


def case(random, alias, module, device="cpu"):
    """Source, and a namespace for it."""
    chosen = shapes(random)
    namespace = {"np": np, "F": torch.nn.functional, alias: module}
    for name, shape in zip("xyz", chosen, strict=True):
        namespace[name] = array(random, module, shape, device)
    if random.random() < 0.12 and alias != "jnp":
        return random.choice(STATEMENTS).format_map(_Blanks(random, alias, 1, chosen)), namespace
    return expression(random, alias, random.choice((0, 1, 2)), chosen), namespace
