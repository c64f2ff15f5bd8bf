"""The stand-in CUPTI tells the guard of launches that no driver makes."""

import ctypes
import struct

import gpuprobe
import pytest
from stand_in import load, use_context

notify = ctypes.CDLL("libcupti.so.13")["_Z15stand_in_notifyRK18CUpti_CallbackData"]


def launch(function: int, block: int) -> None:
    """Announces cuLaunchKernel, with a CUpti_CallbackData."""
    name = ctypes.create_string_buffer(b"cuLaunchKernel")
    parameters = ctypes.create_string_buffer(
        struct.pack("P7I3P", function, 1, 1, 1, block, 1, 1, 0, 0, 0, 0)
    )
    result = ctypes.c_int(block > 1024)
    pointers = map(ctypes.addressof, (name, parameters, result))
    rest = struct.pack("5PIPI", *pointers, 0, use_context(), 1, 0, 0)
    for site in (0, 1):
        notify(struct.pack("P", site) + rest)


def test_a_finding_names_the_python_line(capfd: pytest.CaptureFixture[str]) -> None:
    function = load("plain")
    with gpuprobe.guard.on():
        for block in (32, 2048, 2048):
            launch(function, block)
    launch(function, 4096)

    (report,) = gpuprobe.guard.reports()
    assert (report.finding.requested, report.subject, report.times) == (2048, "plain", 2)
    assert report.place.startswith(f"{__file__}:") and "notify(struct" in report.place
    assert f"from: {report.place}" in capfd.readouterr().err
    assert "3 launches checked" in gpuprobe.guard.summary()


def test_an_unknown_gpu_to_pass_for_is_refused() -> None:
    with pytest.raises(gpuprobe.Error, match="no such card"):
        gpuprobe.guard.start(as_gpu="no such card")


def test_a_range_of_gpus_to_pass_for_is_refused() -> None:
    with pytest.raises(gpuprobe.Error, match="takes one GPU"):
        gpuprobe.guard.start(as_gpu="sm_75+")
