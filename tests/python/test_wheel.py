"""Installs the wheel, and runs the suites of installed/ with it.

They need a process of their own, since the loader reads its path only at the start.
"""

import json
import os
import sys
from pathlib import Path

from harness import BUILD, PORTABLE_BUILD, package, run


def test_the_installed_wheel_passes_its_suites(home: Path) -> None:
    wheel = package("wheel", home)
    assert f"-cp39-abi3-{'linux' if PORTABLE_BUILD == BUILD else 'manylinux_2_28'}_" in wheel.name
    site = home / "site"
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", site, wheel)
    assert run(site / "bin/gpuprobe", "--version", PYTHONPATH=site).stdout.startswith("gpuprobe ")
    assert any((site / "gpuprobe/_prefix/share/doc/gpuprobe/third-party").glob("*sqlite*/*"))

    suites = Path(__file__).parent / "installed"
    pytest = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "harness"]
    variables = {"GPUPROBE_BUILD": BUILD, "PYTHONPATH": f"{site}:{os.environ['PYTHONPATH']}"}
    # Only the guard needs a CUPTI. The rest runs in the wheel's own dry run.
    stand_ins = f"{BUILD}/stand-in-guard:{BUILD}/stand-in"
    run(*pytest, suites / "test_guard.py", LD_LIBRARY_PATH=stand_ins, **variables)
    dry = [site / "bin/gpuprobe", "run", "--dry", "--json", "--as", "H100 80GB HBM3", "--"]
    done = run(*dry, *pytest, suites, "--ignore", suites / "test_guard.py", **variables)
    (result,) = json.loads(done.stderr.splitlines()[-1])["results"]
    assert (result["exit_status"], result["verdict"]) == (0, "ok"), (done.stdout, result)
