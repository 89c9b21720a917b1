"""Prints the target and the kernels that ROCm's own metadata reader finds in a code object."""

import ctypes as c
import ctypes.util
import sys
from pathlib import Path

library = c.CDLL(ctypes.util.find_library("amd_comgr"))
EXECUTABLE = 8


def call(name, *arguments):
    assert getattr(library, "amd_comgr_" + name)(*arguments) == 0, name


def get(name, *arguments):
    result = c.c_uint64()
    call(name, *arguments, c.byref(result))
    return result


def text(name, handle):
    buffer = c.create_string_buffer(256)
    call(name, handle, c.byref(c.c_size_t(256)), buffer)
    return buffer.value.decode()


code = Path(sys.argv[1]).read_bytes()
data = get("create_data", EXECUTABLE)
call("set_data", data, c.c_size_t(len(code)), code)
kernels = get("metadata_lookup", get("get_data_metadata", data), b"amdhsa.kernels")
count = get("get_metadata_list_size", kernels).value
entries = [get("index_list_metadata", kernels, c.c_size_t(at)) for at in range(count)]
names = [text("get_metadata_string", get("metadata_lookup", entry, b".name")) for entry in entries]
print(text("get_data_isa_name", data), *names)
