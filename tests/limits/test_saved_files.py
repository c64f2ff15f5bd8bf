"""A file as people save it gives the clean file's result, or a line that names the cause."""

import gzip
import html
import json
import re
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import BUILD, HVM, SOURCE, run

GPUPROBE = BUILD / "bin/gpuprobe"
FIXTURES = SOURCE / "tests/fixtures"
DEVICE_QUERY = """Device 0: "NVIDIA GeForce RTX 3060"
  CUDA Driver Version / Runtime Version          12.4 / 11.8
  CUDA Capability Major/Minor version number:    8.6
  Total amount of global memory:                 12036 MBytes (12620660736 bytes)
  (028) Multiprocessors, (128) CUDA Cores/MP:    3584 CUDA Cores
"""
LOG = """Device 0: NVIDIA GeForce RTX 3060
scale<<<dim3(1, 70000, 1), 32>>>(x)
CUDA error: invalid configuration argument
"""
LAUNCHES = '{"kernel": "k", "grid": 1, "block": 32}\n{"kernel": "k", "grid": 2, "block": 64}\n'

# Each kind of file: the command that reads it from standard input, and a clean one.
FILES = {
    "deviceQuery": ("devices --gpu - --json", DEVICE_QUERY),
    "table": ("devices --gpu - --json", (FIXTURES / "h100/nvidia-smi.txt").read_text()),
    "query": ("devices --gpu - --json", (FIXTURES / "h100/nvidia-smi-q.txt").read_text()),
    "csv": ("devices --gpu - --json", "index, name, memory.total [MiB]\n3, Tesla T4, 15360 MiB\n"),
    "log": ("explain --json", LOG),
    "long log": ("explain --json", "step ok\n" * 9000 + LOG),
    "spec": ("fit - --gpu t4 --flags", HVM.read_text()),
    "launches": ("check --registers 32 --gpu t4 --launches - --json", LAUNCHES),
    "export": ("import - --json", (FIXTURES / "store/schema-1.json").read_text()),
    "cache": ("tune --replay - --json", (FIXTURES / "tuners/cache.json").read_text()),
    "t4": ("tune --replay - --json", (FIXTURES / "tuners/t4.json").read_text()),
}
PASTES = ["deviceQuery", "table", "query", "csv", "log", "long log"]

Change = Callable[[str], str]


def margin(pattern: str) -> Change:
    return lambda text: "".join(
        pattern.format(i) + line for i, line in enumerate(text.splitlines(True))
    )


def colour(on: str, off: str) -> Change:
    return lambda text: re.sub("[A-Za-z]{4,}", lambda word: on + word[0] + off, text)


def smart_quotes(text: str) -> str:
    return re.sub('"([^"]*)"', "\u201c\\1\u201d", text)


SAME: dict[str, tuple[Change, list[str]]] = {
    "Notepad": (lambda text: "\ufeff" + text.replace("\n", "\r\n"), list(FILES)),
    "a Markdown fence": (lambda text: f"```text\n{text}\n```\n", list(FILES)),
    "a reply": (margin("> "), PASTES),
    "GitHub's log": (margin("build\tRun tests\t2024-05-01T10:11:12.{}Z "), PASTES),
    "the journal": (margin("May 01 10:11:{} node7 train[412]: "), PASTES),
    "Compose": (margin("gpu-1  | "), PASTES),
    "torchrun": (margin("[rank0]: "), PASTES),
    "a prompt": (margin("\x1b]0;me@box: ~\a\x1b[?2004l"), PASTES),
    "tput": (colour("\x1b[38:5:9m", "\x1b(B\x1b[m"), PASTES),
    "a pager": (colour("^[[31m", "^[[0m"), PASTES),
    "a web page": (lambda text: html.escape(text).replace(" ", "\u00a0"), PASTES),
    "single spaces": (lambda text: re.sub(" +", " ", text), PASTES),
    "smart quotes": (smart_quotes, PASTES),
    "a JSON string": (json.dumps, PASTES),
    "tabs": (lambda text: text.replace(", ", "\t"), ["csv"]),
    "sorted keys": (
        lambda text: json.dumps(json.loads(text), sort_keys=True, indent=2),
        ["export", "cache", "t4"],
    ),
}
NAMED: dict[str, tuple[Callable[[str], str | bytes], list[str], str]] = {
    "PowerShell": (lambda text: text.encode("utf-16"), list(FILES), "UTF-16"),
    "gzip": (lambda text: gzip.compress(text.encode()), list(FILES), "zcat"),
    "a program": (lambda text: "\x7fELF" + text, ["log"], "not text"),
    "smart quotes": (smart_quotes, ["spec"], "typographic quotes"),
    "a smart quote": (
        lambda text: text.replace('"', "\u201c", 1),
        ["launches", "cache"],
        "straight",
    ),
    "no-break spaces": (lambda text: text.replace(" = ", "\u00a0= "), ["spec"], "no-break space"),
    "a reply": (margin("> "), ["spec"], "remove the >"),
    "a comment": (lambda text: "# from Monday\n" + text, ["export", "cache"], "JSON at line 1"),
    "a list": (lambda text: f"[{text}]", ["launches"], "on a line of its own"),
    "one line": (lambda text: text.replace("\n", " "), ["query"], "lines are joined"),
    "a part": (lambda text: text[: len(text) * 3 // 4], ["launches", "export", "t4"], "cut off"),
}


def answer(kind: str, text: str, home: Path) -> str:
    """Without what rightly differs: the store's name, the time, and the log's line as it stood."""
    printed = run(GPUPROBE, *FILES[kind][0].split(), stdin=text, GPUPROBE_HOME=home).stdout
    return re.sub(r'"(store|evidence)": ?".*"|"time": \d+', "", printed)


@pytest.mark.parametrize(("how", "kind"), [(how, kind) for how in SAME for kind in SAME[how][1]])
def test_it_gives_the_clean_files_result(how: str, kind: str, home: Path) -> None:
    clean = FILES[kind][1]
    assert answer(kind, SAME[how][0](clean), home / "a") == answer(kind, clean, home / "b")


@pytest.mark.parametrize(("how", "kind"), [(how, kind) for how in NAMED for kind in NAMED[how][1]])
def test_or_the_line_names_the_cause(how: str, kind: str, home: Path) -> None:
    change, _, cause = NAMED[how]
    saved = change(FILES[kind][1])
    file = home / "saved"
    file.write_bytes(saved.encode() if isinstance(saved, str) else saved)
    words = [str(file) if word == "-" else word for word in FILES[kind][0].split()]
    assert cause in run(GPUPROBE, *words, *([file] if "log" in kind else []), status=2).stderr
