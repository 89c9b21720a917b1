"""The structures of dlpack.h, and the capsules in which Python's libraries pass them."""

import ctypes
from typing import Any

CPU = 1
# Also the pinned memory of CUDA and of ROCm.
HOST_DEVICES = CPU, 3, 11
_READ_ONLY = 1


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    )


_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def capsule_of(array: Any) -> object:
    try:
        return array.__dlpack__(max_version=(1, 1))
    except TypeError:
        # The standard's way to find a producer from before DLPack 1.
        return array.__dlpack__()


def tensor_in(capsule: object) -> tuple[Tensor, bool]:
    """The tensor, which lasts as long as the capsule, and whether it may be written."""
    name = _name_of(capsule)
    address = _pointer_in(capsule, name)
    if name == b"dltensor":
        return Tensor.from_address(address), True
    versioned = _Versioned.from_address(address)
    return versioned.tensor, not versioned.flags & _READ_ONLY
