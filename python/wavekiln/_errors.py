"""What the package raises."""

from collections.abc import Sequence

from .results import Finding


class Error(Exception):
    """`rule` is a stable name such as "not-a-kernel"."""

    __module__ = "wavekiln"

    def __init__(self, text: str, rule: str = "", message: str = "", fix: str = "") -> None:
        super().__init__(text)
        self.rule, self.message, self.fix = rule, message, fix


class CheckError(Error):
    """The checks found mistakes in a launch. `rule` is that of the first."""

    __module__ = "wavekiln"

    def __init__(self, findings: Sequence[Finding]) -> None:
        first = findings[0]
        super().__init__("\n".join(map(str, findings)), first.rule, first.message, first.fix)
        self.findings = list(findings)

    def __reduce__(self) -> tuple[type["CheckError"], tuple[list[Finding]]]:
        return CheckError, (self.findings,)
