"""Gives arrays and buffers the few methods of PyTorch's tensors that Triton calls."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import strided_array
from .._runtime import Buffer


@dataclass(frozen=True)
class DataType:
    """Triton tells types apart by their hashes, and NumPy gives the kinds of fp8 the same one."""

    name: str
    itemsize: int

    @property
    def is_floating_point(self) -> bool:
        return "float" in self.name

    def __str__(self) -> str:
        return self.name


class Tensor:
    """An array or a Buffer, with `stride` and `data_ptr`. A launch makes one by itself."""

    def __init__(self, data: Any) -> None:
        self.data: Any = data if isinstance(data, Buffer) else np.asarray(data)
        self.shape: tuple[int, ...] = self.data.shape
        self.dtype = DataType(str(self.data.dtype), self.data.itemsize)
        self.device = data.device if isinstance(data, Buffer) else None

    def data_ptr(self) -> int:
        return self.data.address if isinstance(self.data, Buffer) else strided_array(self.data).address

    def stride(self, axis: int | None = None) -> Any:
        """In elements."""
        if isinstance(self.data, Buffer):
            strides = tuple(math.prod(self.shape[each + 1 :]) for each in range(len(self.shape)))
        else:
            strides = tuple(each // self.dtype.itemsize for each in self.data.strides)
        return strides if axis is None else strides[axis]

    def element_size(self) -> int:
        return self.dtype.itemsize

    def numel(self) -> int:
        return math.prod(self.shape)

    def clone(self) -> Any:
        return np.array(self.data, order="C")

    def copy_(self, source: Any) -> None:
        if isinstance(self.data, Buffer):
            self.data.write(source)
        else:
            self.data[...] = source

    def zero_(self) -> None:
        self.copy_(np.zeros_like(self.clone()))


def for_triton(argument: Any) -> Any:
    if isinstance(argument, tuple):
        items = [for_triton(item) for item in argument]
        return type(argument)(*items) if hasattr(argument, "_fields") else tuple(items)
    if isinstance(argument, np.generic):
        return argument.item()
    return Tensor(argument) if isinstance(argument, np.ndarray | Buffer) else argument


def data_of(argument: Any) -> Any:
    """The array or Buffer, also behind what `triton.reinterpret` gives."""
    if type(argument).__name__ == "TensorWrapper":
        argument = argument.base
    return argument.data if isinstance(argument, Tensor) else argument


def is_within_2_gib(argument: Any) -> bool:
    """Whether Triton may reach all of it by offsets of 31 bits, as it prefers to."""
    if hasattr(argument, "ptr_range"):
        return bool(argument.ptr_range() < 1 << 31)
    data = data_of(argument)
    if isinstance(data, Buffer):
        return data.size < 1 << 31
    array = strided_array(data)
    start, end = array.extent
    return start == array.address and end - start < 1 << 31
