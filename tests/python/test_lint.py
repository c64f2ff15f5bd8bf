from pathlib import Path

from harness import SOURCE, run, tool

PROJECT = SOURCE / "client/python"
SETTINGS = PROJECT / "pyproject.toml"
SUITES = ("install", "python", "users", "support")
FILES = [PROJECT, SOURCE / "examples/python", *(SOURCE / "tests" / name for name in SUITES)]


def test_ruff_finds_nothing() -> None:
    run(tool("ruff"), "check", "--no-cache", "--config", SETTINGS, *FILES)


def test_mypy_finds_nothing(home: Path) -> None:
    run(tool("mypy"), "--cache-dir", home, "--config-file", SETTINGS, PROJECT / "gpuprobe")
