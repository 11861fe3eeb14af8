"""The set of values that each numeric dtype holds, by its library-neutral name."""

import functools
import platform
import re
from fractions import Fraction
from typing import NamedTuple


class Format(NamedTuple):
    """The multiples of `step`, from `lowest` to `highest`, with at most `precision` binary digits.

    A complex dtype has the format of each of its parts. An integer has no exponent bits.
    """

    bits: int
    lowest: Fraction
    highest: Fraction
    precision: int
    step: Fraction = Fraction(1)
    exponent_bits: int = 0
    infinite: bool = False
    nan: bool = False

    @property
    def smallest_normal(self) -> Fraction:
        """The least positive value that has full precision."""
        return self.step * (1 << self.precision - 1)

    @property
    def largest_exact_integer(self) -> int:
        """The integer up to which every positive one is held."""
        return min(int(self.highest), 1 << self.precision)

    def fits_in(self, other: "Format") -> bool:
        """Whether every value of this format is one of the other's."""
        return (
            other.lowest <= self.lowest
            and self.highest <= other.highest
            and self.precision <= other.precision
            and self.step >= other.step
            and self.infinite <= other.infinite
            and self.nan <= other.nan
        )


# Exponent bits, fraction bits and bias. Then how many of the largest bit patterns are no finite
# numbers; None where the whole top exponent is kept for infinity and NaN, as in IEEE 754.
_FLOATS: dict[str, tuple[int, int, int, int | None]] = {
    "float16": (5, 10, 15, None),
    "float32": (8, 23, 127, None),
    "float64": (11, 52, 1023, None),
    "bfloat16": (8, 7, 127, None),
    "float8_e3m4": (3, 4, 3, None),
    "float8_e4m3": (4, 3, 7, None),
    "float8_e4m3b11fnuz": (4, 3, 11, 0),
    "float8_e4m3fn": (4, 3, 7, 1),
    "float8_e4m3fnuz": (4, 3, 8, 0),
    "float8_e5m2": (5, 2, 15, None),
    "float8_e5m2fnuz": (5, 2, 16, 0),
    "float8_e5m3fnu": (5, 3, 15, 1),
    "float6_e2m3fn": (2, 3, 1, 0),
    "float6_e3m2fn": (3, 2, 3, 0),
    "float4_e2m1fn": (2, 1, 1, 0),
}
FLOAT_NAMES = (*_FLOATS, "float8_e8m0fnu")

COMPLEX_PARTS = {
    "complex32": "float16",
    "bcomplex32": "bfloat16",
    "complex64": "float32",
    "complex128": "float64",
    "complex256": "float128",
}

# What C's long double is depends on the processor.
_LONG_FRACTION = {"x86_64": 63, "amd64": 63, "aarch64": 112, "s390x": 112, "riscv64": 112}
_INTEGER = re.compile(r"q?(u?)int(\d{1,3})(?:x\d)?")


@functools.lru_cache(maxsize=256)
def format_of(name: str) -> Format | None:
    """The format of the dtype with this name; None if it is no number, or an unknown one."""
    name = COMPLEX_PARTS.get(name, name).removesuffix("_x2")
    if match := _INTEGER.fullmatch("uint1" if name == "bool" else name):
        bits = int(match[2])
        digits = bits if match[1] else bits - 1
        lowest = 0 if match[1] else -(2**digits)
        return Format(bits, Fraction(lowest), Fraction(2**digits - 1), max(digits, 1))
    if name == "float8_e8m0fnu":  # powers of two alone: no sign, no fraction and no zero
        least = Fraction(1, 2**127)
        return Format(8, least, 1 / least, 1, least, 8, nan=True)
    if name in _FLOATS:
        return _float(name, *_FLOATS[name])
    if name == "float128" and (fraction := _LONG_FRACTION.get(platform.machine().lower())):
        return _float(name, 15, fraction, 16383, None)
    return None


def _float(name: str, exponent: int, fraction: int, bias: int, reserved: int | None) -> Format:
    patterns = 1 << exponent + fraction
    top = patterns - 1 - (1 << fraction if reserved is None else reserved)
    power, digits = divmod(top, 1 << fraction)
    highest = ((1 << fraction) + digits) * Fraction(2) ** (power - bias - fraction)
    bits = int(re.findall(r"\d+", name)[0])
    return Format(
        bits,
        Fraction(0) if name.endswith("fnu") else -highest,
        highest,
        fraction + 1,
        Fraction(2) ** (1 - bias - fraction),
        exponent,
        infinite=reserved is None,
        nan=bits >= 8,
    )
