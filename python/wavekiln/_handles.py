"""The conventions of the C interface: its errors, handles, strings and options."""

import ctypes
import json
import os
import threading
import warnings
import weakref
from collections.abc import Iterable
from typing import Any

from ._errors import Error
from ._library import library

# Set when a card has been left with a kernel that may never end. Freeing anything would wait for it.
abandoned = threading.Event()


def raise_if(error: int | None) -> None:
    __tracebackhide__ = True
    if error is None:
        return
    parts = [getattr(library, f"wavekiln_error_{part}")(error) for part in ("text", "rule", "message", "fix")]
    library.wavekiln_error_free(error)
    raise Error(*(part.decode(errors="replace") for part in parts))


def encoded(value: str | os.PathLike[str]) -> bytes:
    text = os.fsencode(value)
    if b"\0" in text:
        raise ValueError(f"{value!r} has a null character")
    return text


def pointers_to(items: Iterable[bytes]) -> Any:
    """A null pointer follows them."""
    listed = list(items)
    return (ctypes.c_char_p * (len(listed) + 1))(*listed)


def each_of(values: str | Iterable[str]) -> Iterable[str]:
    return [values] if isinstance(values, str) else values


def option_list(options: dict[str, int | str | Iterable[str]]) -> Any:
    words: list[str] = []
    for key, values in options.items():
        words += [f"{key}={values:d}"] if isinstance(values, int) else [f"{key}={it}" for it in each_of(values)]
    return pointers_to(map(encoded, words))


def _free(kind: str, pointer: ctypes.c_void_p) -> None:
    if not abandoned.is_set():
        getattr(library, f"wavekiln_{kind}_free")(pointer)


class Handle:
    def __init__(self, kind: str, make: Any, *arguments: object) -> None:
        self._pointer = ctypes.c_void_p()
        raise_if(make(*arguments, ctypes.byref(self._pointer)))
        weakref.finalize(self, _free, kind, self._pointer)


def output_of(make: Any, *arguments: object) -> bytes:
    output = Handle("output", make, *arguments)
    if said := library.wavekiln_output_warnings(output._pointer):
        warnings.warn(said.decode(errors="replace").rstrip(), stacklevel=3)
    data, size = library.wavekiln_output_data(output._pointer), library.wavekiln_output_size(output._pointer)
    return ctypes.string_at(data, size)


def json_of(make: Any, *arguments: object) -> dict[str, Any]:
    return dict(json.loads(output_of(make, *arguments)))
