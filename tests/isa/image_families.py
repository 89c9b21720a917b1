"""Image instructions. The descriptors' layouts are those in ROCr's headers, and filtering follows Vulkan's formulas."""

import itertools
import math
import struct

from image_memory import RELOCATE, assigned, packed, place

GENERATIONS = {"gfx803": 8, "gfx90[068]": 9, "gfx90a": 9, "gfx10": 10, "gfx11": 11, "gfx12": 12}
SHAPES = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY"]
# GCN's data and number formats, GFX10's format, and that of later generations.
FORMATS = {
    "r8_unorm": (1, 0, 1, 1),
    "r8_snorm": (1, 1, 2, 2),
    "r8_uint": (1, 4, 5, 5),
    "r8_sint": (1, 5, 6, 6),
    "r32_uint": (4, 4, 20, 20),
    "rg16_float": (5, 7, 29, 29),
    "rgba8_unorm": (10, 0, 56, 42),
    "rgba8_sint": (10, 5, 61, 47),
    "rgba8_srgb": (10, 9, 130, 66),
    "rg32_uint": (11, 4, 62, 48),
    "rgba32_float": (14, 7, 77, 63),
    "r5g6b5": (16, 0, 133, 68),
}
WRAP, MIRROR, CLAMP, MIRROR_ONCE, HALF_BORDER, MIRROR_HALF_BORDER, BORDER, MIRROR_BORDER = range(8)
LINEAR = {84: 1, 86: 1}
BETWEEN_LEVELS = {90: 2}
UNNORMALISED = {15: 1}

# Texel n holds n, and 4096 more in each further channel.
RAMP = place(float(texel + 4096 * channel) for texel in range(6 * 16 * 16) for channel in range(4))
# Byte x of row y holds x + 64y.
BYTES = place(word for y in range(4) for word in [*struct.unpack("<16I", bytes(range(64 * y, 64 * y + 64))), *[0] * 48])
COLOURS = place([0x80FF3300, 0xC0003C00])
SPARE = place([0] * 64)


def half_pairs(numbers):
    return list(
        struct.unpack(
            f"<{(len(numbers) + 1) // 2}I", struct.pack(f"<{len(numbers)}e", *numbers) + b"\0\0" * (len(numbers) % 2)
        )
    )


class Writer:
    """Writes the cases of one generation."""

    def __init__(self, machines):
        self.machines, self.major = machines, GENERATIONS[machines]

    def image(self, base, name, size, shape="2D", selectors=(4, 5, 6, 7), levels=(0, 0), pitch=0):
        major = self.major
        data, number, in_10, later = FORMATS[name]
        width, height, depth = (each - 1 for each in (*size, 1, 1)[:3])
        fields = {0: base, 78: height, 124: 8 + SHAPES.index(shape), 128: depth}
        fields |= {96 + 3 * index: selector for index, selector in enumerate(selectors)}
        fields |= dict(zip((57, 111) if major == 12 else (108, 112), levels, strict=True))
        if major < 10:
            fields |= {52: data, 58: number, 64: width, 141: max(pitch - 1, width)}
            return packed(fields | ({116: 8, 173: depth} if major == 8 else {}), 8)
        fields |= {62: width, 49 if major == 12 else 52: in_10 if major == 10 else later}
        return packed(fields | ({128: pitch - 1} if pitch else {}), 8)

    def sampler(self, mode=CLAMP, *more):
        fields = {0: mode, 3: mode, 6: mode, 45 if self.major == 12 else 44: 15 << 8}
        return packed(fields | {first: value for each in more for first, value in each.items()}, 4)

    def addresses(self, count, is_sampled):
        apart = min(count, 0 if self.major < 11 else 4 if self.major == 12 and is_sampled else 5)
        rest = f"v[{3 + max(apart, 1)}:{3 + count}]"
        if apart < 2 and self.major < 12:
            return rest
        return f"[{', '.join([*(f'v{4 + index}' for index in range(apart - 1)), rest])}]"

    def text(self, name, dwords, count, mask, shape="2D", flags=""):
        is_sampled = any(part in name for part in ("sample", "gather", "get_lod"))
        layout = f"dim:{shape}" if self.major >= 10 else "da" if shape not in SHAPES[:3] else ""
        # GCN's assembler wants `da` between the others.
        early, late = (flags, "") if "glc" in flags or "tfe" in flags or "a16" in flags else ("", flags)
        modifiers = f"{layout} {flags}" if self.major >= 10 else f"{early} {layout} {late}"
        operands = f"v[0:{dwords - 1}], {self.addresses(count, is_sampled)}, s[8:15]{', s[16:19]' * is_sampled}"
        return f"image_{name} {operands} dmask:{mask} {modifiers}"

    def case(self, name, descriptors, address, expected, mask=None, before="", lane="", **how):
        mask = mask or 2 ** len(expected) - 1
        text = self.text(name, len(expected), len(address), mask, **how)
        inputs = f"{assigned('s', 8, descriptors)} {assigned('v', 4, address)}"
        return f"[{self.machines}] {RELOCATE}; {before}{text} | {inputs} | {assigned('v', 0, expected, lane)}"


def corners(level, u, v, shift):
    """The texels of RAMP as an image of 64 by 4, and their weights, in the order of a gather."""
    start, width, height = (0, 256, 320)[level], 64 >> level, 4 >> level
    x, y = u * width - 0.5 + shift, v * height - 0.5
    a, b = x % 1, y % 1
    return [
        (
            float(start + math.floor(x) + i + width * min(math.floor(y) + j, height - 1)),
            (a if i else 1 - a) * (b if j else 1 - b),
        )
        for i, j in ((0, 1), (1, 1), (1, 0), (0, 0))
    ]


def every_sample(it):
    """Each opcode is given what makes it choose level 1, or with a clamp level 2."""
    u, v = 0.25 + 1 / 256, 0.5
    descriptors = it.image(RAMP, "rgba32_float", (64, 4), levels=(0, 2)) + it.sampler(
        CLAMP, LINEAR, BETWEEN_LEVELS, {12: 3}
    )
    for kind, compare, detail, clamp, offset, short in itertools.product(
        ("sample", "gather4"), ("", "_c"), ("", "_b", "_l", "_lz", "_d", "_cd"), ("", "_cl"), ("", "_o"), ("", "_g16")
    ):
        has_gradients = detail.endswith("d")
        if (
            (clamp and detail.startswith("_l"))
            or (short and not has_gradients)
            or (kind == "gather4" and has_gradients)
        ):
            continue
        level = 2 if clamp else 0 if detail == "_lz" or it.machines == "gfx90a" else 1
        taps = corners(level, u, v, -2 if offset else 0)
        reference = taps[2][0]
        gradients = [1 / 32, 0.0, 0.0, 0.25]
        address = [0x3E] * bool(offset) + [1.0] * (detail == "_b") + [reference] * bool(compare)
        address += (half_pairs(gradients) if short else gradients) * has_gradients
        # The next lane is two texels on, or with a bias one.
        step = f"v_and_b32 v15, 1, v20; v_lshlrev_b32 v15, {19 if detail == '_b' else 20}, v15"
        before = f"{step}; v_or_b32 v{4 + len(address)}, v{4 + len(address)}, v15; "
        address += [u, v] + [1.0] * (detail == "_l") + [2.0] * bool(clamp)
        values = [float(reference <= value) if compare else value + 4096 for value, _ in taps]
        if kind == "sample":
            values = [sum(value * weight for value, (_, weight) in zip(values, taps, strict=True))]
        name = kind + compare + detail + clamp + offset + short
        yield it.case(name, descriptors, address, values, 1 if compare else 2, before, "[0]")


def recorded_samples(it):
    """What a gfx1200 gave, from tests/isa/vsample.rs of yoshou/amdgpu-sim."""

    def case(sampler, u, v, expected, name="r8_uint", **how):
        image = it.image(BYTES, name, (64, 4), pitch=200 if it.major == 12 else 256, **how)
        return it.case("sample" if it.machines == "gfx90a" else "sample_lz", image + sampler, [u, v], expected)

    for mode, answers in {
        WRAP: [(-1 / 64, 0.125, 0x3F), (1.0, 0.125, 0), (0.5, -0.25, 0xE0), (2.5, 2.5, 0xA0)],
        MIRROR: [(-0.25, 0.125, 0xF), (1.25, 0.125, 0x2F), (-1.75, 0.125, 0x10)],
        CLAMP: [(-2.5, 0.125, 0), (0.25, 2.5, 0xD0)],
        MIRROR_ONCE: [(-0.25, 0.125, 0xF), (-1.5, 0.125, 0x3F)],
        HALF_BORDER: [(1.25, 0.125, 0x3F)],
        MIRROR_HALF_BORDER: [(-1.5, 0.125, 0x3F)],
        BORDER: [(1.25, 0.125, 0)],
        MIRROR_BORDER: [(-1.0, 0.125, 0x3F), (-1.5, 0.125, 0)],
    }.items():
        yield from (case(it.sampler(mode), u, v, [answer]) for u, v, answer in answers)
    yield case(it.sampler(WRAP, UNNORMALISED), 70.0, 0.0, [0x3F])
    yield case(it.sampler(MIRROR, UNNORMALISED), -2.0, 0.0, [1])
    yield case(it.sampler(BORDER, {126: 2}), -0.25, 0.125, [1.0], "r8_unorm")
    yield case(it.sampler(WRAP), 0.9921875, 0.125, [0x3E7CFCFD], "r8_unorm")
    yield case(it.sampler(WRAP), 0.0078125, 0.875, [0xBF010204], "r8_snorm")
    yield case(it.sampler(WRAP), 0.0078125, 0.625, [0xFFFFFF80], "r8_sint")
    yield case(it.sampler(WRAP), 0.25, 0.125, [0, 1, 0x10, 0x10], selectors=(0, 1, 4, 7))


def filtering(it):
    def case(size, shape, sampler, address, expected, name="sample", levels=(0, 0), **how):
        image = it.image(RAMP, "rgba32_float", size, shape, levels=levels)
        return it.case(name, image + sampler, address, expected, shape=shape, **how)

    texels = it.sampler(CLAMP, LINEAR, UNNORMALISED)
    # A weight has eight bits, so 0.3 is 77/256.
    yield case((64,), "1D", texels, [2.8], [2 + 77 / 256])
    yield case((64,), "1D", it.sampler(WRAP, LINEAR), [0.0], [31.5])
    yield case((64,), "1D", it.sampler(BORDER, LINEAR), [1.0], [31.5])
    yield case((16, 4, 4), "3D", texels, [1.75, 1.0, 2.25], [1.25 + 8 + 112])
    yield case((64, 1, 4), "1D_ARRAY", texels, [1.0, 2.5], [128.5])
    yield case((16, 4, 4), "2D_ARRAY", texels, [0.5, 1.5, 9.0], [16.0 + 192])
    yield case((64, 4), "2D", it.sampler(CLAMP, LINEAR, UNNORMALISED, {29: 2}), [3.0, 1.0], [67.0])
    # Left of face +z is the right edge of -x.
    yield case((16, 16, 6), "CUBE", it.sampler(CLAMP, LINEAR), [1.0, 1 + 1 / 32, 4.0], [(1024 + 256 + 15) / 2])
    yield case((64, 4), "2D", texels, [3.0, 1.0], [34.5, 0], mask=1, flags="tfe")
    yield case((64, 4), "2D", texels, half_pairs([3.0, 1.0]), [34.5], flags="a16")
    halves = half_pairs([34.5, 4130.5]) if it.major > 8 else half_pairs([34.5]) + half_pairs([4130.5])
    yield case((64, 4), "2D", texels, [3.0, 1.0], halves, mask=3, flags="d16")
    mips = it.sampler(CLAMP, BETWEEN_LEVELS)
    yield case((64, 4), "2D", mips, [0.0, 0.0, 0.25], [64.0], "sample_l", (0, 2))
    yield case((64, 4), "2D", mips, [0.0, 0.0, 9.0], [320.0], "sample_l", (1, 2))
    yield case((64, 4), "2D", it.sampler(CLAMP, UNNORMALISED), [0x3F02, 1.0, 3.0], [131.0], "sample_lz_o")
    four_texels_apart = "v_and_b32 v4, 1, v20; v_mul_u32_u24 v4, 0x3d8000, v4; v_lshlrev_b32 v4, 8, v4; "
    yield case((64, 4), "2D", mips, [0.0, 0.0], [1.0, 2.0], "get_lod", (0, 1), before=four_texels_apart)


def loads(it):
    ramp = it.image(RAMP, "rgba32_float", (64, 4), levels=(0, 2))
    yield it.case("load", ramp, [5, 2], [133.0, 8325.0], mask=5)
    yield it.case("load", ramp, [64, 0], [0, 0, 0, 0])
    yield it.case("load", [0] * 8, [1, 1], [0])
    yield it.case("load_mip", ramp, [3, 1, 1], [291.0])
    yield it.case("load_mip", ramp, [0, 0, 3], [0])
    yield it.case("load", it.image(RAMP, "rgba32_float", (16, 4, 4), "3D"), [1, 2, 3], [225.0], shape="3D")
    yield it.case("get_resinfo", ramp, [1], [32, 2, 1, 3])
    for name, x, expected in [
        ("rgba8_unorm", 0, [0.0, 0.2, 1.0, 128 / 255]),
        ("rgba8_srgb", 0, [0.0, ((0.2 + 0.055) / 1.055) ** 2.4, 1.0, 128 / 255]),
        ("rgba8_sint", 0, [0, 0x33, 0xFFFFFFFF, 0xFFFFFF80]),
        ("rg16_float", 1, [1.0, -2.0]),
        ("r5g6b5", 1, [1.0, 7 / 63, 16 / 31]),
    ]:
        yield it.case("load", it.image(COLOURS, name, (4, 1)), [x, 0], expected)
    for level, (sign, expected) in itertools.product(([], [0]), (("", 0xFF), ("_sgn", 0xFFFFFFFF))):
        yield it.case(
            f"load{'_mip' * len(level)}_pck{sign}", it.image(COLOURS, "r8_unorm", (4, 1)), [2, 0, *level], [expected]
        )
    if it.major >= 10:
        inputs = f"{assigned('s', 8, ramp)} v9=5 v3=2"
        yield f"[{it.machines}] {RELOCATE}; image_load v0, [v9, v3], s[8:15] dmask:1 dim:2D | {inputs} | v0=133f"


def changes(it, name, image, old, data, expected, returned=(), address=(0, 0), mask=None, flags=""):
    """One lane works on the first texel of SPARE, which holds `old`. Memory is read back without an image."""
    texel = "v_mov_b32 v12, s22; v_mov_b32 v13, s23; v_mad_u64_u32 v[12:13], vcc, s16, 1, v[12:13]"
    text = it.text(name, len(data), len(address), mask or 2 ** len(data) - 1, flags=flags)
    code = f"{RELOCATE}; {texel}; flat_store_dwordx2 v[12:13], v[10:11]; {text}; flat_load_dwordx2 v[10:11], v[12:13]"
    inputs = f"{assigned('s', 8, [*image, 256 * SPARE])} {assigned('v', 0, data)} {assigned('v', 4, address)}"
    results = f"{assigned('v', 10, expected, '[0]')} {assigned('v', 0, returned, '[0]')}"
    return f"[{it.machines}] {code} | {inputs} {assigned('v', 10, [*old, 0][:2])} exec=1 | {results}"


def stores(it):
    def image(name, **how):
        return it.image(SPARE, name, (2, 1), **how)

    bgra = image("rgba8_unorm", selectors=(6, 5, 4, 7))
    yield changes(it, "store", bgra, [1, 2], [1.5, 0.2, -1.0, 0.5], [0x80FF3300, 2])
    yield changes(it, "store", bgra, [1, 2], [1.0] * 4, [1, 2], address=(2, 0))
    yield changes(it, "store", image("rgba8_sint"), [1, 2], [300, 2**32 - 300, 1, 2], [0x0201807F, 2])
    yield changes(it, "store_mip", image("rg16_float"), [1, 2], [1.0, -2.0], [1, 0xC0003C00], address=(1, 0, 0))
    yield changes(it, "store", image("rg16_float"), [1, 2], [1.0], [0x3C003C00 if it.major == 12 else 0x3C00])
    yield changes(it, "store_pck", image("rgba8_unorm"), [1, 2], [0x12345678], [0x12345678, 2])
    yield changes(it, "store_mip_pck", image("r8_unorm"), [0x100], [0x78], [0x178], address=(0, 0, 0))
    halves = [0x40003C00] if it.major > 8 else [0x3C00, 0x4000]
    yield changes(it, "store", image("rg16_float"), [1], halves, [0x40003C00], mask=3, flags="d16")


def atomics(it):
    minus_two = 2**32 - 2
    image = it.image(SPARE, "r32_uint", (2, 1))
    for names, old, data, new in [
        ("swap", 5, [9], 9),
        ("cmpswap", 5, [9, 5], 9),
        ("add add_uint", 5, [9], 14),
        ("sub sub_uint", 5, [7], minus_two),
        ("smin min_int", 5, [minus_two], minus_two),
        ("umin min_uint", minus_two, [5], 5),
        ("smax max_int", minus_two, [5], 5),
        ("umax max_uint", 5, [minus_two], minus_two),
        ("and", 6, [3], 2),
        ("or", 6, [3], 7),
        ("xor", 6, [3], 5),
        ("inc inc_uint", 5, [5], 0),
        ("dec dec_uint", 0, [5], 5),
        ("fcmpswap", 0.0, [2.0, -0.0], 2.0),
        ("fmin min_flt", 1.0, [-2.0], -2.0),
        ("fmax max_flt", -1.0, [0.5], 0.5),
        ("add_flt", 1.0, [0.5], 1.5),
        ("pk_add_f16", 0x3C004000, [0x3C003C00], 0x40004200),
        ("pk_add_bf16", 0x3F804000, [0x3F803F80], 0x40004040),
    ]:
        for name in names.split():
            yield changes(it, f"atomic_{name}", image, [old], data, [new], [old], flags="glc")
    yield changes(it, "atomic_or", image, [6], [3], [7], [3])
    wide = it.image(SPARE, "rg32_uint", (1, 1))
    yield changes(it, "atomic_add", wide, [2**32 - 1, 1], [1, 0], [0, 2], [2**32 - 1, 1], flags="glc")


def image_cases():
    for it in map(Writer, GENERATIONS):
        for family in (every_sample, recorded_samples, filtering, loads, stores, atomics):
            yield from family(it)
