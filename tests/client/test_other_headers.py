"""A program whose headers differ from the library's gets an error, and never a misread struct."""

import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, run

WAYS = {"bind", "configure", "check", "lookup", "connect", "call"}
LAUNCHING = {"bind", "configure", "check"}
MESSAGE = "compiled with the headers of another version of gpuprobe"


def link(source: Path, program: Path, *options: str) -> None:
    library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lgpuprobe_offline"]
    run("c++", "-std=c++17", source, "-o", program, *options, *library)


@pytest.mark.parametrize(
    ("edits", "refused"),
    [
        pytest.param({}, set(), id="the same headers"),
        pytest.param(
            {"struct Finding {": "struct Finding { long added;"},
            LAUNCHING | {"call"},
            id="a field in a struct that is only held in a vector",
        ),
        pytest.param(
            {"non_portable_cluster": "renamed"},
            LAUNCHING | {"lookup", "call"},
            id="another field in the same place",
        ),
        pytest.param(
            {'"measured", "transferred"': '"transferred", "measured"'},
            LAUNCHING | {"lookup"},
            id="an enum in another order",
        ),
    ],
)
def test_the_ways_in_that_use_a_changed_type_are_refused(
    edits: dict[str, str], refused: set[str], home: Path
) -> None:
    for part in ("client", "core"):
        shutil.copytree(SOURCE / part / "include", home / "include", dirs_exist_ok=True)
    for header in home.glob("include/**/*.hpp"):
        for old, new in edits.items():
            header.write_text(header.read_text().replace(old, new))
    cache = (BUILD / "CMakeCache.txt").read_text()
    cuda = re.findall(r"^GPUPROBE_CUDA_INCLUDE:PATH=(.*)", cache, re.M)[0]
    link(SOURCE / "tests/client/other_headers.cpp", home / "app", f"-I{home}/include", f"-I{cuda}")
    assert {way for way in WAYS if MESSAGE in run(home / "app", way).stdout} == refused


def test_a_program_from_before_fingerprints_is_told_to_compile_again(home: Path) -> None:
    (home / "old.cpp").write_text(
        "namespace gpuprobe { struct Client { static void connect(); }; }\n"
        "int main() { gpuprobe::Client::connect(); }\n"
    )
    link(home / "old.cpp", home / "old")
    assert MESSAGE in run(home / "old", status=2).stderr
