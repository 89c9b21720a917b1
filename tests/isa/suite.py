"""All the cases, and which run on which machine."""

from functools import cache
from pathlib import Path

import alu_families
import memory_families
from aligned_sums import aligned_sum_cases
from conversion_families import conversion_cases
from image_families import image_cases
from matrix_families import matrix_cases, transposing_cases
from ray_families import ray_cases
from tensor_families import tensor_cases

from cases import cases_for

# One wave size of each target.
EACH_TARGET = "/64|gfx125"

# Each table beside this file, and the machines that it is for.
TABLES = {
    "scalar": EACH_TARGET,
    "integer": EACH_TARGET,
    "float": EACH_TARGET,
    "lanes": EACH_TARGET,
    "memory": "gfx(9|1).*/64|gfx125",
    "no_effect": "",
    "stray_bits": "",
    "sums": "",
    "gcn3": "gfx803",
    "gcn5": "gfx900",
    "cdna1": "gfx9(08|0a|4|5)",
    "cdna2": "gfx9(0a|4|5)",
    "cdna3": "gfx9[45]",
    "cdna4": "gfx950",
    "cdna5": "gfx125",
    "rdna": "/32",
}
FAMILIES = {
    alu_families.logic_cases: EACH_TARGET,
    alu_families.scalar_comparison_cases: "",
    alu_families.vector_comparison_cases: "",
    alu_families.extreme_cases: "",
    alu_families.scalar_float_cases: "",
    alu_families.dual_issue_cases: "",
    memory_families.transfer_cases: "",
    memory_families.atomic_cases: "",
    memory_families.scalar_atomic_cases: "",
    memory_families.two_address_cases: "",
    memory_families.formatted_cases: "",
    image_cases: "",
    ray_cases: "",
}


def table_cases():
    for name, machines in TABLES.items():
        lines = (Path(__file__).parent / f"{name}.txt").read_text().splitlines()
        yield from ((machines, line) for line in lines if line and not line.startswith("#"))


@cache
def line_cases(machine):
    generated = [(machines, case) for family, machines in FAMILIES.items() for case in family()]
    return cases_for(machine, [*table_cases(), *generated])


@cache
def wide_cases(machine):
    return [
        case
        for family in (conversion_cases, matrix_cases, aligned_sum_cases, transposing_cases, tensor_cases)
        for case in family(machine)
    ]


def executed_on(machine):
    wide = machine.assemble([line for case in wide_cases(machine) for line in case.instructions])
    return set().union(*line_cases(machine).values(), *(names for names, _ in wide.values()))
