"""Finds libwavekiln, and declares the functions of its c_api.h."""

import ctypes
import os
from ctypes import c_char_p, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

_NAME = "libwavekiln.so.0"
_LAUNCH = c_void_p, c_void_p, c_void_p, c_void_p, c_uint32, c_void_p, c_void_p, c_size_t

# The result, and then the parameters.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    **dict.fromkeys(
        ["error_rule", "error_message", "error_fix", "error_text", "output_warnings"], (c_char_p, c_void_p)
    ),
    **{f"{kind}_free": (None, c_void_p) for kind in ["error", "output", "device", "buffer", "module", "kernel"]},
    **{f"{kind}_describe": (c_void_p, c_void_p, c_void_p) for kind in ["device", "module", "kernel"]},
    "output_data": (c_void_p, c_void_p),
    "output_size": (c_size_t, c_void_p),
    "compile": (c_void_p, c_char_p, c_void_p, c_size_t, c_void_p, c_void_p),
    "inspect": (c_void_p, c_char_p, c_void_p),
    "device_open": (c_void_p, c_char_p, c_void_p),
    "device_open_watched": (c_void_p, c_char_p, c_void_p, c_void_p),
    "device_report": (c_void_p, c_void_p, c_void_p),
    "device_cancel": (c_void_p, c_void_p),
    "buffer_create": (c_void_p, c_void_p, c_size_t, c_void_p),
    "buffer_address": (c_void_p, c_void_p),
    "buffer_size": (c_size_t, c_void_p),
    "buffer_write": (c_void_p, c_void_p, c_void_p, c_size_t),
    "buffer_read": (c_void_p, c_void_p, c_void_p, c_size_t),
    "module_load": (c_void_p, c_void_p, c_void_p, c_size_t, c_void_p),
    "module_variable": (c_void_p, c_void_p, c_char_p, c_void_p),
    "kernel_find": (c_void_p, c_void_p, c_char_p, c_void_p),
    "kernel_check_types": (c_void_p, c_void_p, c_void_p, c_size_t),
    "kernel_launch": _LAUNCH,
    "kernel_launch_cooperative": _LAUNCH,
}


def _find() -> Path:
    if chosen := os.environ.get("WAVEKILN_LIBRARY"):
        return Path(chosen)
    # The package is somewhere below the prefix that it was installed to, or else in a checkout.
    folders = Path(__file__).resolve().parents
    places = [folders[2] / "build", *folders] if folders[1].name == "python" else list(folders)
    return next((path for place in places if (path := place / "lib" / _NAME).exists()), Path(_NAME))


def _load(path: Path) -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(path))
    except OSError as error:
        raise ImportError(f"{error}; install wavekiln, or set WAVEKILN_LIBRARY to its {_NAME}") from error
    for name, (result, *parameters) in _FUNCTIONS.items():
        function = getattr(loaded, f"wavekiln_{name}")
        function.restype, function.argtypes = result, parameters
    return loaded


_path = _find()
library = _load(_path)
# The `wavekiln` that belongs to that library.
program = _path.resolve().parents[1] / "bin/wavekiln" if _path.exists() else Path("wavekiln")
