"""Installs the wheel, and runs the suites of installed/ on the stand-in driver.

They need a process of their own, since the loader reads its path only at the start.
"""

import os
import sys
from pathlib import Path

from harness import BUILD, package, run


def test_the_installed_wheel_passes_its_suites(home: Path) -> None:
    wheel = package("wheel", home)
    assert "-cp310-abi3-linux_" in wheel.name
    site = home / "site"
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", site, wheel)
    assert run(site / "bin/gpuprobe", "--version", PYTHONPATH=site).stdout.startswith("gpuprobe ")
    run(
        *(sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "harness"),
        Path(__file__).parent / "installed",
        "--tb=short",
        GPUPROBE_BUILD=BUILD,
        PYTHONPATH=f"{site}:{os.environ['PYTHONPATH']}",
        LD_LIBRARY_PATH=f"{BUILD}/stand-in-guard:{BUILD}/stand-in",
    )
