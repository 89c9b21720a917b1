"""Gives pytest the fixture `device`: a test that takes it runs once for each chosen device, with the checks on."""

from collections.abc import Iterator

import pytest

from . import Device

_USUAL_DEVICES = ["emu:gfx942", "emu:gfx1100"]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("wavekiln").addoption(
        "--wavekiln-device",
        action="append",
        metavar="ID",
        help="a target, or a device such as hip:0, for the fixture `device`; it may be repeated",
    )
    parser.addini("wavekiln_devices", "the same, if the command line names none", type="args", default=_USUAL_DEVICES)
    parser.addini("wavekiln_ignore", "findings to leave out, each as RULE or RULE:KERNEL", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "wavekiln_devices(*ids): run the test on these devices, whichever are chosen")
    config.addinivalue_line("markers", "wavekiln_ignore(*rules): leave out these findings, as RULE or RULE:KERNEL")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    # A project may have a fixture `device` of its own, which does not ask for this one.
    if "wavekiln_device_id" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("wavekiln_devices")
    chosen = metafunc.config.getoption("wavekiln_device") or metafunc.config.getini("wavekiln_devices")
    metafunc.parametrize("wavekiln_device_id", marker.args if marker else chosen)


@pytest.fixture
def device(wavekiln_device_id: str, request: pytest.FixtureRequest) -> Iterator[Device]:
    """A new wavekiln.Device, on which a launch with a finding raises. Triton's kernels run on it too."""
    backend = wavekiln_device_id.partition(":")[0]
    if backend in ("hip", "cuda"):
        opened = Device(wavekiln_device_id)
    else:
        marked = [rule for marker in request.node.iter_markers("wavekiln_ignore") for rule in marker.args]
        ignored = [*request.config.getini("wavekiln_ignore"), *marked]
        opened = Device(("" if backend == "emu" else "emu:") + wavekiln_device_id, check=True, ignore=ignored)
    with opened:
        yield opened
