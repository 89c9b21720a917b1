"""The types of number that an array may hold, under the names that each protocol has for them."""

from typing import NamedTuple


class Element(NamedTuple):
    name: str  # As `wavekiln launch` spells it.
    dtype: str  # As NumPy and ml_dtypes do.
    dlpack_code: int
    size: int

    @property
    def is_narrow(self) -> bool:
        """A float that neither NumPy itself nor a kernel's metadata has. It travels as its bits."""
        return self.dlpack_code > 2


ELEMENTS = [
    *(Element(f"i{8 * size}", f"int{8 * size}", 0, size) for size in (1, 2, 4, 8)),
    *(Element(f"u{8 * size}", f"uint{8 * size}", 1, size) for size in (1, 2, 4, 8)),
    *(Element(f"f{8 * size}", f"float{8 * size}", 2, size) for size in (2, 4, 8)),
    Element("bf16", "bfloat16", 4, 2),
    Element("fp8", "float8_e4m3fn", 10, 1),
    Element("fp8_fnuz", "float8_e4m3fnuz", 11, 1),
    Element("bf8", "float8_e5m2", 12, 1),
    Element("bf8_fnuz", "float8_e5m2fnuz", 13, 1),
]
BY_NAME = {element.name: element for element in ELEMENTS}
BY_DTYPE = {element.dtype: element for element in ELEMENTS}
BY_DLPACK = {(element.dlpack_code, element.size): element for element in ELEMENTS}
