"""The profiler. Expected cycles follow from AMD's advertised rates, and from the rules in docs/profiling.md."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

from harness import LLVM, WAVEKILN, build, run

KERNEL = """
k:
  s_load_dwordx2 s[4:5], s[0:1], 0
  s_waitcnt lgkmcnt(0)
  {setup}
  s_mov_b32 s6, {turns}
.Lloop:
  {body}
  s_sub_u32 s6, s6, 1
  s_cmp_lg_u32 s6, 0
  s_cbranch_scc1 .Lloop
  s_endpgm
.Lend:
.size k, .Lend - k
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_group_segment_fixed_size {lds}
  .amdhsa_kernarg_size 8
  .amdhsa_next_free_vgpr {vgprs}
  .amdhsa_next_free_sgpr 16
  {descriptor}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
- {{.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: {lds},
   .private_segment_fixed_size: 0, .wavefront_size: {wave}, .sgpr_count: 22, .vgpr_count: {vgprs},
   .max_flat_workgroup_size: 1024,
   .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}}]}}
.end_amdgpu_metadata
"""
TARGETS = {"mi210": "gfx90a", "mi300x": "gfx942", "mi355x": "gfx950", "gfx906": "gfx906"}
TARGETS |= {"rx7900xtx": "gfx1100", "rx9070xt": "gfx1201"}
MEGAHERTZ = {"mi210": 1700, "mi300x": 2100, "mi355x": 2400, "rx7900xtx": 2500}
MFMA = "v_mfma_f32_32x32x8f16 v[16:31], v[2:3], v[4:5], v[16:31]"


def failure(*command):
    done = subprocess.run([WAVEKILN, *map(str, command)], capture_output=True, text=True, check=False)
    assert done.returncode != 0, command
    return done.stdout + done.stderr


def instruction(kernel, text):
    return max((one for one in kernel["instructions"] if text in one["instruction"]), key=lambda one: one["executions"])


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def assemble(self, body, card="mi300x", setup="", turns=100, lds=0, vgprs=64, name="k"):
        target = TARGETS[card]
        descriptor = {"gfx1100": ".amdhsa_wavefront_size32 1", "gfx906": ""}.get(target, ".amdhsa_accum_offset 64")
        wave = 32 if target == "gfx1100" else 64
        fields = {"setup": setup, "turns": turns, "lds": lds, "vgprs": vgprs, "descriptor": descriptor, "wave": wave}
        source = self.folder / f"{name}.s"
        head = f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"\n.globl k\n.type k,@function\n.p2align 8'
        source.write_text(head + KERNEL.format(body=body, **fields))
        return build(source, target)

    def predict(self, code, *options, card="mi300x", grid=1, block=256, words=1 << 16, how="--profile-only"):
        sizes = ["--grid", grid, "--block", block, "--arg", f"u32[{words}]"]
        report = run(WAVEKILN, "launch", code, "--device", f"emu:{card}", *sizes, how, "--json", *options)
        (kernel,) = json.loads(report)["kernels"]
        return kernel

    def assert_near(self, got, expected, tolerance=0.05):
        self.assertAlmostEqual(got, expected, delta=tolerance * expected)


class Model(Case):
    def test_advertised_rates(self):
        for card, grid, body, teraflops, unit in [
            ("mi210", 104, MFMA, 181, "matrix"),
            ("mi300x", 304, MFMA, 1307, "matrix"),
            ("mi355x", 256, "v_mfma_f32_32x32x16_f16 v[16:31], v[4:7], v[8:11], v[16:31]", 2517, "matrix"),
            ("rx7900xtx", 48, "v_wmma_f32_16x16x16_f16 v[24:31], v[8:15], v[16:23], v[24:31]", 123, "matrix"),
            ("mi300x", 304, "v_pk_fma_f32 v[2:3], v[4:5], v[6:7], v[2:3]\n" * 8, 163.4, "vector"),
            ("mi300x", 304, "v_fma_f64 v[2:3], v[4:5], v[6:7], v[2:3]\n" * 8, 81.7, "vector"),
        ]:
            with self.subTest(card=card, body=body):
                short, long = (
                    self.predict(self.assemble(f"{body}\n" * 8, card, turns=turns), card=card, grid=grid, block=512)
                    for turns in (4, 24)
                )
                per_cycle = (long["operations"] - short["operations"]) / (long["cycles"] - short["cycles"])
                self.assert_near(per_cycle * MEGAHERTZ[card] / 1e6, teraflops, 0.08)
                self.assertEqual(max(long["busy"], key=long["busy"].get), unit)

    def test_the_clock_falls_only_when_many_matrix_pipes_are_busy(self):
        code = self.assemble(f"{MFMA}\n" * 8)
        one, every = (self.predict(code, grid=grid) for grid in (1, 304))
        self.assert_near(one["cycles"] / one["microseconds"], MEGAHERTZ["mi300x"], 0.001)
        self.assertGreater(every["microseconds"], 1.3 * one["microseconds"])

    def test_a_transcendental_takes_four_times_as_long(self):
        kernel = self.predict(self.assemble("v_exp_f32 v1, v2\nv_add_f32 v3, v2, v2"), block=64)
        self.assertEqual(instruction(kernel, "v_add_f32")["stalls"], {"vector_unit": 100 * 12})

    def test_a_dependency_names_its_producer(self):
        code = self.assemble("v_mul_f32 v1, v2, v2\nv_add_f32 v3, v1, v1", "rx7900xtx")
        add = instruction(self.predict(code, card="rx7900xtx", block=32), "v_add_f32")
        self.assertEqual(add["stalls"], {"dependency": 100 * 4})
        self.assertIn("v_mul_f32", add["waited_for"])

    def test_a_comparison_holds_back_the_next_scalar_instruction(self):
        """AMD's traces of an MI300 show 16 idle cycles there."""
        move = instruction(self.predict(self.assemble("v_cmp_eq_u32 vcc, 0, v0\ns_not_b32 s7, 0"), block=64), "s_not")
        self.assertEqual(move["stalls"], {"dependency": 100 * 16})

    def test_rdna_holds_an_access_until_the_vector_pipe_is_empty(self):
        """AMD's traces of RDNA 3 and 4 show 17 idle cycles there, though the two share no register."""
        code = self.assemble("v_add_f32 v3, v2, v2\nds_load_b32 v1, v0\ns_waitcnt lgkmcnt(0)", "rx7900xtx", lds=256)
        load = instruction(self.predict(code, card="rx7900xtx", block=32), "ds_load")
        self.assertEqual(load["stalls"], {"dependency": 100 * 17})
        self.assertIn("v_add_f32", load["waited_for"])

    def test_a_barrier_waits_for_the_slowest_wave(self):
        slow_first = "v_readfirstlane_b32 s7, v0\ns_cmp_lg_u32 s7, 0\ns_cbranch_scc1 .Lm\ns_sleep 20\n.Lm: s_barrier"
        barrier = instruction(self.predict(self.assemble(slow_first)), "s_barrier")
        self.assert_near(barrier["stalls"]["barrier"], 3 * 100 * 20 * 64)

    def test_lds_lane_groups(self):
        """Two lanes read the same banks. They conflict only if AMD's tables put them in one phase."""
        for card, other, cycles, least in [
            ("mi300x", 20, 2, 1), ("mi300x", 4, 2, 2), ("mi355x", 12, 2, 1), ("mi355x", 4, 2, 2),
        ]:  # fmt: skip
            with self.subTest(card=card, other=other):
                setup = f"v_lshlrev_b32 v1, 8, v0\ns_mov_b64 exec, {1 | 1 << other}"
                code = self.assemble("ds_read_b128 v[4:7], v1\ns_waitcnt lgkmcnt(0)", card, setup, 1, lds=16384)
                kernel = self.predict(code, "--stats", card=card, block=64, how="--profile")
                self.assertEqual((kernel["lds_cycles"], kernel["least_lds_cycles"]), (cycles, least))
                self.assertGreater(instruction(kernel, "lgkmcnt")["stall_cycles"], 0)

    def test_bank_conflicts(self):
        reads = "ds_read_b32 v2, v1\n" * 8 + "s_waitcnt lgkmcnt(0)"
        dense, strided = (
            self.predict(self.assemble(reads, setup=f"v_lshlrev_b32 v1, {shift}, v0", lds=32768), grid=304)
            for shift in (2, 7)
        )
        self.assert_near(strided["cycles"], 4 * 100 * 8 * 64)
        self.assertEqual(strided["limit"], "lds")
        self.assertRegex(strided["advice"][0], "bank conflicts make ds_read_b32 .* take 32.0 times")
        self.assertNotIn("bank conflicts", str(dense["advice"]))

    def test_caches(self):
        """Each turn loads one line and waits for it."""
        for step, options, latency in [(0, [], 120), (128, [], 220), (128, ["--cold"], 900)]:
            with self.subTest(step=step, options=options):
                body = f"global_load_dword v2, v1, s[4:5]\ns_waitcnt vmcnt(0)\nv_add_u32 v1, {step}, v1"
                kernel = self.predict(self.assemble(body, setup="v_mov_b32 v1, 0"), *options, block=64)
                wait = instruction(kernel, "vmcnt(0)")
                self.assert_near(wait["stalls"]["load"], 100 * latency)
                self.assertIn("global_load_dword", wait["waited_for"])
                self.assertEqual(kernel["limit"], "memory_latency")

    def test_memory_bandwidth_and_sharing(self):
        """Workgroups that all read the same bytes get them from L2."""
        body = "global_load_dwordx4 v[4:7], v1, s[4:5]\nv_add_u32 v1, 4096, v1"
        for stride, limit in [(1 << 18, "memory"), (0, "l2")]:
            setup = f"s_mul_i32 s7, s2, {stride}\nv_lshl_add_u32 v1, v0, 4, s7"
            kernel = self.predict(self.assemble(body, setup=setup, turns=64), "--cold", grid=304, words=304 << 16)
            self.assertEqual(kernel["limit"], limit)
            self.assert_near(kernel["bytes_beyond_l2"], (304 if stride else 8) << 18)
            if stride:
                self.assert_near(kernel["microseconds"], 1.8 + (304 << 18) / 4.8e6, 0.1)

    def test_occupancy(self):
        for lds, vgprs, waves, limit in [(0, 64, 8, "hardware"), (0, 256, 2, "vgprs"), (65536, 64, 1, "lds")]:
            code = self.assemble("s_sleep 100", turns=10, lds=lds, vgprs=vgprs)
            kernel = self.predict(code, grid=304 * 64)
            self.assertEqual((kernel["waves_per_simd"], kernel["occupancy_limit"]), (waves, limit))
            self.assert_near(kernel["cycles"], 64 / waves * 10 * 6400)


class Commands(Case):
    def test_the_whole_grid_runs_and_gives_the_same_prediction(self):
        count = "v_mov_b32 v1, 0\nv_mov_b32 v2, 1\nglobal_atomic_add v1, v2, s[4:5]"
        code = self.assemble(count, turns=2)
        sizes = {"grid": 5000, "block": 64, "words": 1}
        whole = self.predict(code, "--expect", f"0=u32[1]:{5000 * 64 * 2}", how="--profile", **sizes)
        self.assertEqual(whole, self.predict(code, **sizes))

    def test_it_says_what_it_is(self):
        assumed = self.predict(self.assemble(""), card="gfx942")["prediction"]
        self.assertEqual((assumed["card"], assumed["card_is_assumed"], assumed["validated"]), ("mi300x", True, True))
        launch = [WAVEKILN, "launch", self.assemble("", "mi210"), "--device=emu:mi210", "--grid=1", "--block=1"]
        text = subprocess.run([*launch, "--arg=null", "--profile"], capture_output=True, text=True, check=True).stderr
        self.assertIn("This is a prediction for the AMD Instinct MI210. The model has not been validated", text)

    def test_refusals(self):
        launch = ["launch", self.assemble(""), "--grid", 1, "--block", 1, "--arg", "u32[1]"]
        for options, message in [
            (["--profile-only", "--print", 0], "no results"),
            (["--profile-only", "--save", f"0={self.folder}/out.npy"], "no results"),
            (["--profile-only", "--check"], "cannot check"),
            (["--stats", "--report", self.folder / "page.html"], "does nothing without --profile"),
            (["--cold"], "does nothing without --profile"),
        ]:
            self.assertIn(message, failure(*launch, *options))
        launch[1] = self.assemble("", "gfx906")
        self.assertIn("there is no timing model for gfx906", failure(*launch, "--profile"))

    def test_a_sample_that_waits_for_another_workgroup(self):
        for read in ("s_load_dword s7, s[4:5], 0 glc", "s_mov_b32 s7, 0\ns_atomic_or s7, s[4:5], 0 glc"):
            poll = f".Lpoll: {read}\ns_waitcnt lgkmcnt(0)\ns_cmp_eq_u32 s7, 0\ns_cbranch_scc1 .Lpoll"
            launch = ["launch", self.assemble(poll), "--grid", 1, "--block", 1, "--arg", "u32[1]", "--profile-only"]
            self.assertIn("sample-incomplete", failure(*launch))

    def test_only_loads_of_one_address_count_as_polling(self):
        for step, executions in [(0, 1), (4, 20)]:
            body = f"global_load_dword v2, v1, s[4:5] sc1\ns_waitcnt vmcnt(0)\nv_add_u32 v1, {step}, v1"
            kernel = self.predict(self.assemble(body, setup="v_mov_b32 v1, 0", turns=20), block=64)
            self.assertEqual(instruction(kernel, "global_load")["executions"], executions)

    def test_compare(self):
        def loads(wait, name, extra=""):
            body = "".join(f"global_load_dword v{2 + n}, v1, s[4:5] offset:{256 * n}\n{wait}\n" for n in range(8))
            return self.assemble(f"{body}s_waitcnt vmcnt(0)\n{extra}", setup="v_lshlrev_b32 v1, 2, v0", name=name)

        together, serial = loads("", "together"), loads("s_waitcnt vmcnt(0)", "serial")
        launch = ["--", "--grid", 1, "--block", 64, "--arg", "u32[4096]"]
        text = run(WAVEKILN, "compare", "--profile", serial, together, *launch).decode()
        self.assertRegex(
            text, r"the runs agree.*\n'.*together.hsaco' is [3-7]\.\d\d times as fast.*\n  This is a prediction"
        )
        self.assertRegex(text, r"time spent, in µs\n.* -[\d.]+  waiting for loads\n")
        (times,) = json.loads(run(WAVEKILN, "compare", "--profile", "--json", together, serial, *launch))["profiles"]
        self.assertEqual(times["faster"], "A")
        close = loads("", "close", "s_nop 0")
        self.assertIn("too close to call", run(WAVEKILN, "compare", "--profile", together, close, *launch).decode())

    def test_run_sums_the_launches_on_each_device(self):
        source = self.folder / "program.hip"
        source.write_text(
            "#include <hip/hip_runtime.h>\n__global__ void nap() { __builtin_amdgcn_s_sleep(100); }\n"
            "int main() { for (int device : {0, 1, 0, 0}) {\n"
            "  (void)hipSetDevice(device); nap<<<1, 64>>>(); (void)hipDeviceSynchronize(); } }\n"
        )
        run(WAVEKILN, "cc", "-O1", "--offload-arch=gfx942", source, "-o", self.folder / "program")
        devices = ["--device=emu:mi300a", "--device=emu:mi300x"]
        report = run(WAVEKILN, "run", *devices, "--profile", "--json", "--", self.folder / "program")
        kernel, other = json.loads(report)["kernels"]
        self.assertEqual((other["launches"], other["prediction"]["card"]), (1, "mi300x"))
        self.assertEqual((kernel["launches"], kernel["prediction"]["card"]), (3, "mi300a"))
        self.assert_near(kernel["microseconds"], 3 * (1.8 + 6400 / 2100), 0.02)


class RecordedPaths(Case):
    """Expected times on RDNA are those of AMD's traces navi3_float, navi4_float and navi4_fifo."""

    def replay(self, lines, counts, card="mi300x", waves=1):
        """Gives the columns Stall and Idle for each line."""
        source, code, numbers = (self.folder / name for name in ("loop.s", "loop", "counts"))
        source.write_text("\n".join([*lines, ""]))
        numbers.write_text(" ".join(map(str, counts)))
        target = f"-mcpu={TARGETS[card]}"
        run(LLVM / "llvm-mc", "-triple=amdgcn-amd-amdhsa", target, "-filetype=obj", source, "-o", code)
        run(LLVM / "llvm-objcopy", "-O", "binary", "-j", ".text", code)
        rows = run(Path(WAVEKILN).with_name("bench-recorded-path"), card, code, numbers, waves, 1).splitlines()
        return [tuple(map(float, row.split()[:2])) for row in rows]

    def replay_loop(self, loop, card="mi300x", waves=1):
        lines = [f"top: {loop[0]}", *loop[1:], "s_cbranch_scc1 top", "s_endpgm"]
        return self.replay(lines, [50] * (len(loop) + 1) + [1], card, waves)[:-1]

    def assert_columns(self, rows, expected):
        """The replay's random pauses shorten a stall a little."""
        for number, (row, stall_and_idle) in enumerate(zip(rows, expected, strict=True)):
            for column, cycles in zip(row, stall_and_idle, strict=True):
                self.assertAlmostEqual(column, cycles, delta=cycles / 20, msg=f"line {number} of {rows}")

    def test_pipes(self):
        rows = self.replay_loop([MFMA, "v_exp_f32 v1, v2", "v_mov_b32 v3, 0"])
        self.assert_columns(rows, [(0, 15.5), (4, 0), (12, 0), (0, 0)])

    def test_a_wait_has_the_delay_of_the_branch_before_it(self):
        self.assert_columns(self.replay_loop(["s_waitcnt vmcnt(0)"]), [(4 + 15.5, 0), (0, 0)])

    def test_a_store_does_not_stall_on_its_own_data(self):
        self.assert_columns(self.replay_loop(["ds_write_b64 v0, v[2:3]"]), [(0, 15.5), (0, 0)])

    def test_interlocks_of_rdna(self):
        """No instruction here names a register that one before it writes."""
        add, load = "v_add_f32 v4, v5, v6", "ds_load_b128 v[0:3], v9"
        for first, second, stall_and_idle in [
            (add, load, (0, 17)),
            (load, add, (0, 6)),
            (load, "s_waitcnt lgkmcnt(9)", (2, 0)),
            ("v_add_nc_u32 v6, s13, v7", "s_not_b32 s1, 0", (0, 6)),
            (add, "s_not_b32 s1, 0", (0, 0)),
            ("s_mov_b32 exec_lo, -1", add, (0, 8)),
            ("s_mov_b32 s1, 0", add, (0, 0)),
            ("s_mov_b32 s1, 0", "v_cmp_gt_u32 vcc_lo, 64, v2", (0, 8)),
            ("s_mov_b32 s1, 0", "s_cbranch_execz 0", (0, 8)),
            ("s_mov_b32 s1, 0", "s_branch 0", (0, 0)),
        ]:
            for card in ("rx7900xtx", "rx9070xt"):
                with self.subTest(card=card, first=first, second=second):
                    wait = second.replace("s_waitcnt lgkmcnt(9)", "s_wait_dscnt 9") if card == "rx9070xt" else second
                    self.assert_columns(self.replay_loop(["s_sleep 1", first, wait], card)[2:3], [stall_and_idle])

    def test_waits_for_the_alu_are_part_of_the_next_instruction(self):
        for between, idle in [("s_delay_alu instid0(SALU_CYCLE_1)", 1), ("s_wait_alu 0xfffe", 8)]:
            lines = ["top: s_or_b32 s1, s2, s3", between, "s_not_b32 s4, s1", "s_cbranch_scc1 top"]
            rows = self.replay(lines, [50, 0, 50, 50], "rx9070xt")
            self.assert_columns(rows[:3], [(0, 7.8), (0, 0), (0, idle)])

    def test_the_last_of_a_row_is_idle_and_not_stalled(self):
        rows = self.replay_loop([f"v_mov_b32 v{n}, 0" for n in range(4)] + ["s_waitcnt lgkmcnt(0)"], "rx7900xtx", 32)
        self.assertEqual([stall > 0 for stall, _ in rows[:4]], [True, True, True, False])
        self.assertGreater(rows[3][1], 0)

    def test_a_full_queue_for_lds_takes_two_at_a_time(self):
        rows = self.replay(["ds_load_b128 v[1:4], v0"] * 32, [1] * 32, "rx9070xt", 4)
        stalls = [stall for stall, _ in rows]
        self.assertEqual(max(stalls[:16]), 0)
        self.assertGreater(min(stalls[24::2]), 10 * max(stalls[25::2]))

    def test_nested_loops_and_a_call(self):
        """Each s_sleep shows whether it was reached. Only one turn in four takes the branch to `inner`."""
        counted = [
            (4, "outer: s_swappc_b64 s[30:31], s[0:1]"),
            (4, "s_cbranch_scc1 inner"),
            (3, "s_sleep 1"),
            (32, "inner: s_cbranch_scc0 inner"),
            (4, "s_cbranch_vccz outer"),
            (1, "s_sleep 2"),
            (1, "s_endpgm"),
            (0, "s_sleep 3"),
            (4, "s_sleep 4"),
            (4, "s_setpc_b64 s[30:31]"),
        ]
        counts, lines = zip(*counted, strict=True)
        rows = self.replay(lines, counts)
        self.assertEqual([int(rows[line][0] // 64) for line in (2, 5, 7, 8)], [1, 2, 0, 4])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


class Pictures(Case):
    NAME = "<img src=x>&amp;"
    COMMENT = "</td><script>document.write('ran')</script>"

    def test_page_and_timeline(self):
        source, page, timeline = (self.folder / name for name in ("<b>.c", "page.html", "timeline.json"))
        source.write_text(
            f'__attribute__((device_kernel)) void k(float* p) __asm__("{self.NAME}");\n'
            "__attribute__((device_kernel)) void k(float* p) {\n"
            f"  p[__builtin_amdgcn_workitem_id_x()] *= 3;  // {self.COMMENT}\n}}\n"
        )
        bitcode = self.folder / "k.bc"
        run(
            LLVM / "clang",
            "--target=amdgcn-amd-amdhsa",
            "-nogpulib",
            "-O2",
            "-g",
            "-emit-llvm",
            "-c",
            source,
            "-o",
            bitcode,
        )
        kernel = self.predict(build(bitcode, "gfx942"), "--report", page, "--timeline", timeline)
        self.assertEqual(max(kernel["source_lines"], key=lambda line: line["stalls"].get("load", 0))["line"], 3)

        events = json.loads(timeline.read_text())["traceEvents"]
        self.assertIn(f"{self.NAME}. This is a prediction", events[0]["args"]["name"])
        waves = {event["tid"]: event for event in events if event["name"] == "wave"}
        loads = [event for event in events if event["name"] == "loads"]
        self.assertEqual((len(waves), len(loads)), (4, 4))
        for load in loads:
            wave = waves[load["tid"]]
            self.assertTrue(wave["ts"] < load["ts"] < load["ts"] + load["dur"] < wave["ts"] + wave["dur"])

        self.assertNotRegex(page.read_text(), r"https?:|url\(")
        shown = Page(self.in_browser(page))
        tags = [tag for tag, _ in shown.elements]
        self.assertEqual((tags.count("svg"), tags.count("circle"), {"img", "script", "b"} & set(tags)), (2, 1, set()))
        for text in (self.NAME, self.COMMENT, "<b>.c", "s_waitcnt vmcnt(0)", "This is a prediction"):
            self.assertIn(text, shown.text)
        places = {f"#{attributes.get('id')}" for _, attributes in shown.elements}
        self.assertLessEqual({attributes["href"] for tag, attributes in shown.elements if tag == "a"}, places)
        rows = {attributes.get("id"): attributes.get("style", "") for tag, attributes in shown.elements if tag == "tr"}
        self.assertTrue(re.match("background:", rows["k0f0l3"]) and not rows["k0f0l1"])

    def in_browser(self, page):
        browser = shutil.which("chromium")
        if not browser:
            self.skipTest("there is no Chromium")
        quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
        flags = ["--headless", "--no-first-run", f"--user-data-dir={self.folder}/browser"]
        flags += [f"--disable-{feature}" for feature in quiet] + ["--no-sandbox"] * (os.geteuid() == 0)
        return run(browser, *flags, "--dump-dom", page.as_uri()).decode()


if __name__ == "__main__":
    unittest.main()
