"""The types of results. Each is the JSON object that the command prints, with its keys as attributes too.

The manual's tables of JSON keys say what they mean. An attribute is None where the object lacks its key.
"""

from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints


class Record(dict[str, Any]):
    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        for name, kind in _attributes_of(type(self)).items():
            setattr(self, name, _convert(kind, fields.get(name)))


@cache
def _attributes_of(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def _convert(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, UnionType):
        return _convert(get_args(kind)[0], value)
    if get_origin(kind) is list:
        return [_convert(get_args(kind)[0], item) for item in value]
    return kind(value) if get_origin(kind) is None and issubclass(kind, Record) else value


class Argument(Record):
    name: str
    type: str
    kind: str
    offset: int
    size: int


class Occupancy(Record):
    waves: int
    max_waves: int
    limit: str


class KernelDescription(Record):
    """NVIDIA's code has only some of the counts."""

    name: str
    demangled: str
    vgprs: int | None
    agprs: int | None
    sgprs: int | None
    spilled_vgprs: int | None
    spilled_sgprs: int | None
    lds_bytes: int | None
    scratch_bytes: int | None
    dynamic_stack: bool | None
    occupancy: Occupancy | None
    wave_size: int
    max_workgroup_size: int
    kernarg_bytes: int
    arguments: list[Argument]


class CodeObject(Record):
    bundle: int
    format: str
    member: str | None
    label: str | None
    compression: str
    target: str
    version: int | None
    linked: bool | None
    bytes: int
    kernels: list[KernelDescription]


class Inspection(Record):
    file: str
    kind: str
    objects: list[CodeObject]


class Place(Record):
    """In the code, and for a finding of a launch also in the grid."""

    kernel: str | None
    instruction: str | None
    workgroup: list[int] | None
    wave: int | None
    lane: int | None
    file: str | None
    line: int | None


class Allocation(Record):
    number: int
    address: int
    size: int
    offset: int | None
    argument: str | None


class Finding(Place):
    rule: str
    severity: str
    message: str
    detail: str | None
    fix: str
    target: str | None
    address: int | None
    count: int | None
    other: Place | None
    allocation: Allocation | None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.line else ""
        notes = [*(self.detail or "").splitlines(), f"fix: {self.fix}"]
        return "\n  ".join([f"{place}{self.severity}[{self.rule}]: {self.message}", *notes])


class CheckReport(Record):
    findings: list[Finding]
    objects: int
    kernels: int
    known: int

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def __bool__(self) -> bool:
        """True if no finding is an error, so that `assert wavekiln.check(code)` means what it says."""
        return not self.errors


class Prediction(Record):
    card: str
    card_is_assumed: bool
    validated: bool
    median_error_percent: float | None


class SourceLine(Record):
    file: str | None
    line: int | None
    stall_cycles: int
    stalls: dict[str, int]


class Instruction(SourceLine):
    instruction: str
    executions: int
    waited_for: str | None


class Profile(Record):
    """A prediction for all the launches of one kernel. `str` gives what the command prints."""

    kernel: str
    launches: int
    waves: int
    cycles: int
    microseconds: float
    limit: str
    busy: dict[str, float]
    stall_cycles: int
    stalls: dict[str, int]
    waves_per_simd: float
    occupancy_limit: str
    advice: list[str]
    instructions: list[Instruction]
    source_lines: list[SourceLine]
    prediction: Prediction
    text: str

    def __str__(self) -> str:
        return self.text


class DeviceInfo(Record):
    id: str
    name: str
    target: str
    memory_bytes: int
    compute_units: int
    wave_size: int
    max_workgroup_size: int
    lds_bytes: int


class KernelInfo(Record):
    name: str
    parameter_count: int
    max_workgroup_size: int
    lds_bytes: int
    scratch_bytes: int
    vgprs: int
    sgprs: int
    wave_size: int
