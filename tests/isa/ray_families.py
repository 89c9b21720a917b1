"""Ray intersection. Unless a comment says otherwise, the answers are what a gfx1200 gave to the instructions
of 64 bits, from tests/isa/vimage.rs of yoshou/amdgpu-sim."""

import math

from image_families import half_pairs
from image_memory import RELOCATE, assigned, bits, packed, place

NONE = 0xFFFFFFFF
SORTS = {63: 1}
TRIANGLES_FIRST = {52: 1}
COMPRESSED = {115: 1, 117: 1, 118: 1} | TRIANGLES_FIRST
ALONG_X, ALONG_Z = [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]
START = [0.0, 0.0, 0.0]


def slabs(starts):
    return [side for x in starts for side in (float(x), -1.0, -1.0, x + 1.0, 1.0, 1.0)]


def quantised(children):
    """Each is where it starts along x, its type, how many nodes it takes, and its mask."""
    return [
        word
        for x, kind, nodes, mask in children
        for word in (x, x + 1 << 12 | mask << 24, 100 | 100 << 12 | kind << 24 | nodes << 28)
    ]


def eight_boxes(children):
    return place([0x10, 0x20, NONE, *START, 0x768B8B8B, 0x7F, *quantised(children)])


def packet():
    vertices = [0, 0, 1, 1, 0, 1, 0, 1, 1, 2, 0, 1, 3, 0, 1, 2, 1, 1]
    fields = {0: 0x7FFF, 20: 5, 28: 1, 32: 8, 37: 8, 42: 900, 900: 55, 908: 33, 916: 40, 924: 41}
    fields |= {52 + 32 * index: bits(float(value)) for index, value in enumerate(vertices)}
    return place(packed(fields | {995: 0x543 << 3 | 0x210 << 17, 966: 1 | 0x543 << 17}, 32))


BOXES = place([0x100, 0x200, 0x300, 0x400, *slabs([3, 1, 5, -2])])
HALF_BOXES = place([0x100, 0x200, 0x300, 0x400, *half_pairs(slabs([3, 1, 5, -2]))])
MIXED = place([0x11, 0x21, 0x35, 0x40, *slabs([1, 3, 5, 7])])
# The second triangle follows the first, 64 bytes on.
SQUARES = place(
    word
    for corners in ([0, 0, 1, 0, 1, 1, 1, 0, 1, 1, 1, 1], [0, 0, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1])
    for word in [*map(float, corners), 0, 0x11, 0x22, 0x0908]
)
MASKED = eight_boxes((2 * index + 1, 5, 2, 1 << index) for index in range(8))
KINDS = eight_boxes((2 * index + 1, kind, 1, 0xFF) for index, kind in enumerate([5, 0, 5, 1, 5, 2, 5, 3]))
PACKET = packet()
# It doubles x and adds 1 to it, and has one root.
MATRIX = [2.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0]
INSTANCE = place([*MATRIX, 0x1230, 0, 0x25, 0x01000042, *START, 0x8B8B8B, *quantised([(9, 5, 1, 0xFF)])])


def case(text, base, settings, addresses, expected):
    resource = packed({0: base, 64: 2**42 - 1, 120: 1, 127: 1} | settings, 4)
    return f"{RELOCATE}; {text} | {assigned('s', 8, resource)} {addresses} | {expected}"


def narrow(base, node, origin, direction, expected, extent=100.0, settings=None, machines="gfx1"):
    inverse = [1 / each if each else math.inf for each in direction]
    pairs = half_pairs([each for pair in zip(direction, inverse, strict=True) for each in pair])
    for name, pointer, first in (("bvh", [node], 4), ("bvh64", [node, 0], 3)):
        apart = f"v[{first}:4], v5, v[6:8], v[9:11]"
        for where, operands, rest, flag in [
            ("gfx1[01]", f"v[{first}:14]", direction + inverse, ""),
            ("gfx10", f"v[{first}:11]", half_pairs(direction + inverse), "a16"),
            ("gfx1[12]", f"[{apart}, v[12:14]]", direction + inverse, ""),
            ("gfx1[12]", f"[{apart}]", pairs, "a16"),
        ]:
            text = f"image_{name}_intersect_ray v[0:3], {operands}, s[8:11] {flag}"
            addresses = assigned("v", first, [*pointer, extent, *origin, *rest])
            line = case(text, base, SORTS if settings is None else settings, addresses, assigned("v", 0, expected))
            yield f"[^(?={machines}){where}] {line}"


def wide(base, nodes, origin, direction, expected, mask=0xFF, settings=COMPRESSED):
    name, offsets = ("bvh8", "v4") if len(nodes) == 1 else ("bvh_dual", "v[4:5]")
    text = f"image_{name}_intersect_ray v[0:9], [v[0:1], v[2:3], v[10:12], v[13:15], {offsets}], s[8:11]"
    addresses = f"{assigned('v', 0, [0, 0, 100.0, mask, *nodes])} {assigned('v', 10, origin + direction)}"
    expected = expected if isinstance(expected, str) else assigned("v", 0, expected)
    return f"[gfx12] {case(text, base, SORTS | settings, addresses, expected)}"


def ray_cases():
    yield from narrow(BOXES, 5, START, ALONG_X, [0x200, 0x100, NONE, NONE], extent=4.0)
    yield from narrow(BOXES, 5, START, [-1.0, 0.0, 0.0], [0x400, NONE, NONE, NONE])
    yield from narrow(SQUARES, 0, [0.125, 0.5, 0.0], ALONG_Z, [1.0, 1.0, 0.375, 0.125])
    yield from narrow(SQUARES, 1, [0.25, 0.25, 0.0], ALONG_Z, [math.inf, 1.0, -0.5, 0.75])
    yield from narrow(SQUARES, 8, [0.75, 0.75, 0.0], ALONG_Z, [-math.inf, -1.0, 0.5, -0.75])
    yield from narrow(SQUARES, 0, [0.25, 0.25, 0.0], ALONG_X, [math.inf, 0.0, -1.0, 1.0])
    yield from narrow(
        MIXED, 5, START, ALONG_X, [0x11, 0x21, 0x40, 0x35], settings=SORTS | TRIANGLES_FIRST, machines="gfx12"
    )

    inside = [0.0, 5.0, 5.0]
    yield wide(MASKED, [5], inside, ALONG_X, [0x15, 0x55, 0x95, 0xD5, *[NONE] * 6], mask=0x55)
    yield wide(KINDS, [5], inside, ALONG_X, [0x20, 0x31, 0x42, 0x53, 0x15, 0x25, 0x35, 0x45, NONE, NONE])
    yield wide(PACKET, [0], [0.25, 0.25, 0.0], ALONG_Z, [1.0, 0.25, 0.25, 0x6F, math.inf, -1.75, 0.25, 0x43, 0, 0])
    yield wide(
        PACKET, [1], [2.25, 0.25, 0.0], ALONG_Z, [1.0, 0.25, 0.25, 0x51, math.inf, 0xFFC00000, 0xFFC00000, 0x52, 3, 3]
    )

    # These follow the model of the hardware in AMD's GPURT library.
    yield from narrow(HALF_BOXES, 4, START, ALONG_X, [0x200, 0x100, 0x300, NONE])
    yield from narrow(BOXES, 5, START, ALONG_X, [0x100, 0x200, 0x300, NONE], settings={})
    both = [0x200, 0x100, 0x300, NONE, math.inf, 0.0, -1.0, 1.0, NONE, 0x22]
    yield wide(BOXES, [5, 32 * (SQUARES - BOXES)], [0.25, 0.25, 0.0], ALONG_X, both, settings={})
    moved = f"v2:3=0x1230 v6=0x42 {assigned('v', 10, [3.0, 5.0, 5.0, 2.0, 0.0, 0.0])}"
    yield wide(INSTANCE, [6], [1.0, 5.0, 5.0], ALONG_X, f"{moved} v7=0xffffff05")
    yield wide(INSTANCE, [6, NONE], [1.0, 5.0, 5.0], ALONG_X, f"{moved} v7=0x25", settings={118: 1})
    yield wide(INSTANCE, [6], [1.0, 5.0, 5.0], ALONG_X, f"v7={NONE} v10=1f", mask=2)
