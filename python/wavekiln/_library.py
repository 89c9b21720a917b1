"""Finds libwavekiln, and declares the functions of its c_api.h."""

import ctypes
import os
from ctypes import c_char_p, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

_NAME = "libwavekiln.so.0"

# The result, and then the parameters.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    **dict.fromkeys(
        ["error_rule", "error_message", "error_fix", "error_text", "output_warnings"], (c_char_p, c_void_p)
    ),
    **{f"{kind}_free": (None, c_void_p) for kind in ["error", "output", "device", "buffer", "module", "kernel"]},
    "output_data": (c_void_p, c_void_p),
    "output_size": (c_size_t, c_void_p),
    "compile": (c_void_p, c_char_p, c_void_p, c_size_t, c_void_p, c_void_p),
    "inspect": (c_void_p, c_char_p, c_void_p),
    "device_open": (c_void_p, c_char_p, c_void_p),
    "device_cancel": (c_void_p, c_void_p),
    "buffer_create": (c_void_p, c_void_p, c_size_t, c_void_p),
    "buffer_address": (c_void_p, c_void_p),
    "buffer_write": (c_void_p, c_void_p, c_void_p, c_size_t),
    "buffer_read": (c_void_p, c_void_p, c_void_p, c_size_t),
    "module_load": (c_void_p, c_void_p, c_void_p, c_size_t, c_void_p),
    "kernel_find": (c_void_p, c_void_p, c_char_p, c_void_p),
    "kernel_check_types": (c_void_p, c_void_p, c_void_p, c_size_t),
    "kernel_launch": (c_void_p, c_void_p, c_void_p, c_void_p, c_uint32, c_void_p, c_void_p, c_size_t),
}


def _load() -> ctypes.CDLL:
    # Installed, this file is in lib/python3/dist-packages/wavekiln.
    beside = [folder / _NAME for folder in Path(__file__).resolve().parents[3:4] if (folder / _NAME).exists()]
    path = os.environ.get("WAVEKILN_LIBRARY") or (str(beside[0]) if beside else _NAME)
    try:
        loaded = ctypes.CDLL(path)
    except OSError as error:
        raise ImportError(f"{error}; install wavekiln, or set WAVEKILN_LIBRARY to its {_NAME}") from error
    for name, (result, *parameters) in _FUNCTIONS.items():
        function = getattr(loaded, f"wavekiln_{name}")
        function.restype, function.argtypes = result, parameters
    return loaded


library = _load()
