"""Where Triton's launches go: to the user's device, or to the trials of its autotuner."""

import os
import statistics
from collections.abc import Callable, Sequence
from functools import cache

from .._errors import Error
from .._runtime import Device, current_device


@cache
def _usual_device() -> Device:
    named = os.environ.get("WAVEKILN_DEVICE", "").partition(",")[0]
    # Plain "emu" waits for code to tell it its target, and Triton has to know that first.
    return Device("emu:gfx942" if named in ("", "emu") else named)


def active_device() -> Device:
    return current_device() or _usual_device()


class Trial:
    """Sums the times of the launches for one configuration. They leave the user's arrays as they are."""

    def __init__(self) -> None:
        self.milliseconds = 0.0

    def measure(self, launch: Callable[[Device], float]) -> None:
        device = active_device()
        if not device.info.id.startswith("emu"):
            self.milliseconds += 1000 * statistics.median(launch(device) for _ in range(5))
            return
        # The emulator's own time says nothing about a card's.
        predictor = Device(device.info.id, profile_only=True)
        try:
            launch(predictor)
        except Error as error:
            # With nothing to tell them apart, the first configuration wins.
            if error.rule not in ("no-timing-model", "sample-incomplete"):
                raise
        self.milliseconds += sum(profile.microseconds for profile in predictor.profiles) / 1000


trials: list[Trial] = []


def benchmark(call: Callable[[], object], *, quantiles: Sequence[float] | None = None) -> float | list[float]:
    trials.append(trial := Trial())
    try:
        call()
    finally:
        trials.pop()
    return [trial.milliseconds] * len(quantiles) if quantiles else trial.milliseconds
