"""gfx1250's tensor loads and stores, against a copy of one element at a time.

The descriptor's fields are where MLIR's lowering of amdgpu.make_dma_descriptor and AMD's rocjitsu have them.
"""

import itertools
import operator
import random
from dataclasses import dataclass

from wide import WideCase, get, put, random_file

# 1,024 bytes of memory start as these registers and end in them, and so do as many of LDS.
MEMORY, LDS = 8, 16
FIRST_SGPRS = [8, 12, 4, 36]


@dataclass
class Tile:
    element: int
    sizes: list[int]
    edges: list[int]
    strides: list[int]  # From the second dimension on.
    lds_offset: int = 0
    gap: tuple[int, int] | None = None  # Every so many dwords, so many.
    rows: list[int] | None = None  # To gather.
    index_bits: int = 16
    repeats: tuple[int, int, int] | None = None  # How often, and the steps in memory and in LDS.
    barrier: int | None = None

    def groups(self):
        sizes, edges, strides = ([*numbers, 0, 0, 0, 0] for numbers in (self.sizes, self.edges, self.strides))
        if self.repeats:
            sizes[3], strides[2], edges[3] = self.repeats[0] - 1, *self.repeats[1:]
        first = 1 | self.lds_offset << 32 | 2 << 126
        second = (self.element.bit_length() - 1) << 16 | bool(self.repeats) << 19
        second |= edges[0] << 48 | edges[1] << 80 | sizes[0] << 112 | sizes[1] << 128 | sizes[2] << 144
        second |= strides[0] << 160 | strides[1] << 208
        if self.gap:
            second |= 1 << 20 | (self.gap[0].bit_length() - 2) << 22 | (self.gap[1] - 1) << 25
        if self.barrier is not None:
            second |= 1 << 18 | self.barrier // 8 << 32
        rest = edges[2] | edges[3] << 32 | strides[2] << 64 | sizes[3] << 112
        rest |= (strides[3] | edges[4] << 48 | sizes[4] << 80) << 128
        if self.rows:
            first |= 1 << 31 | (self.index_bits == 32) << 30
            rest = sum(row << self.index_bits * at for at, row in enumerate(self.rows))
        return [(first, 4), (second, 8), (rest, 4), (rest >> 128, 4)]

    def elements(self, is_load):
        """Yields each one's offset in LDS, and in memory if it is inside the array."""
        count, memory_step, lds_step = self.repeats or (1, 0, 0)
        for turn in range(count):
            for number, backwards in enumerate(itertools.product(*map(range, reversed(self.sizes)))):
                at = list(reversed(backwards))
                if self.rows:
                    at[1] = self.rows[at[1]]
                if turn:
                    at[1] += turn * memory_step // self.strides[0]
                position = (turn * lds_step + number) * self.element
                if self.gap and is_load:
                    position += position // (4 * self.gap[0]) * 4 * self.gap[1]
                is_inside = all(index < edge for index, edge in zip(at, self.edges, strict=True))
                offset = sum(map(operator.mul, at, [1, *self.strides])) * self.element if is_inside else None
                yield self.lds_offset + position, offset


TILES = [
    Tile(4, [200], [170], [], lds_offset=16),
    Tile(2, [24, 12], [21, 10], [37], lds_offset=32),
    Tile(1, [37, 20], [37, 30], [41]),
    Tile(2, [32, 8], [40, 8], [48], gap=(16, 4)),
    Tile(1, [20, 9], [18, 9], [50], gap=(2, 1)),
    Tile(8, [3, 4, 5], [3, 3, 6], [4, 17]),
    Tile(1, [5, 2, 3, 2, 2], [4, 2, 3, 2, 1], [6, 15, 60, 200]),
    Tile(4, [6, 10], [5, 20], [9], rows=[7, 2, 25, 0, 19, 3, 4, 11, 1, 13]),
    Tile(2, [9, 6], [9, 30], [12], rows=[29, 70000, 5, 8, 0, 1], index_bits=32),
    Tile(4, [8, 2], [8, 9], [10], repeats=(4, 30, 24)),
    Tile(4, [8, 2], [8, 2], [8], barrier=1000),
]


def bit_of(first, offset):
    """Each lane has 16 bytes of the first 512, and 16 of the rest."""
    return offset % 512 // 16, 32 * first + offset // 512 * 128 + offset % 16 * 8, 8


def tensor_case(tile, is_load, source):
    given = random_file(source, 32)
    if tile.barrier is not None:
        # It needs one more arrival, and then three.
        put(given, *bit_of(LDS, tile.barrier)[:2], 64, 2 << 32)
    expected = list(given)
    for in_lds, in_memory in tile.elements(is_load):
        for byte in range(tile.element):
            if is_load:
                value = 0 if in_memory is None else get(given, *bit_of(MEMORY, in_memory + byte))
                put(expected, *bit_of(LDS, in_lds + byte), value)
            elif in_memory is not None:
                put(expected, *bit_of(MEMORY, in_memory + byte), get(given, *bit_of(LDS, in_lds + byte)))
    if tile.barrier is not None:
        put(expected, *bit_of(LDS, tile.barrier)[:2], 32, 7 << 29 | 2)

    halves = [(f"v[{MEMORY + at}:{MEMORY + at + 3}]", f"v[{LDS + at}:{LDS + at + 3}]", 128 * at) for at in (0, 4)]
    lines = ["v_lshlrev_b32 v65, 2, v64"]
    for memory, lds, offset in halves:
        lines += [
            f"global_store_b128 v65, {memory}, s[22:23] offset:{offset}",
            f"ds_store_b128 v65, {lds} offset:{offset}",
        ]
    operands = []
    for first, (bits, count) in zip(FIRST_SGPRS, tile.groups(), strict=True):
        lines += [f"s_mov_b32 s{first + at}, {bits >> 32 * at & 0xFFFFFFFF}" for at in range(count)]
        operands.append(f"s[{first}:{first + count - 1}]")
    has_more = len(tile.sizes) > 2 or tile.rows or tile.repeats
    lines += ["s_or_b64 s[10:11], s[10:11], s[22:23]", "s_mov_b32 exec_lo, 0"]
    lines.append(f"tensor_{'load_to' if is_load else 'store_from'}_lds {', '.join(operands[: 4 if has_more else 2])}")
    lines += ["s_mov_b32 exec_lo, -1", "s_wait_tensorcnt 0"]
    for memory, lds, offset in halves:
        lines += [
            f"global_load_b128 {memory}, v65, s[22:23] offset:{offset}",
            f"ds_load_b128 {lds}, v65 offset:{offset}",
        ]
    return WideCase(lines, given, expected)


def tensor_cases(machine):
    source = random.Random(1)
    tiles = TILES if machine.examples("^tensor_load") else []
    return [tensor_case(tile, is_load, source) for tile in tiles for is_load in (True, False)]
