import json
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import BUILD, HVM, SOURCE, eventually, run, tool
from pages import PAGES, blocks, console_steps, each_page

GPUPROBE = BUILD / "bin/gpuprobe"


def shell(command: str, folder: Path) -> str:
    """Runs a page's command on a machine with the stand-in H100, and gives all that it prints."""
    environment = os.environ | {
        "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": str(BUILD / "stand-in"),
        "no_proxy": "127.0.0.1",
    }
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    # Only from gpuprobe does 1 mean findings.
    allowed = (0, 1) if "gpuprobe " in command else (0,)
    assert done.returncode in allowed, f"{command}\n{done.stdout}"
    return done.stdout


def like_a_clone(folder: Path) -> Path:
    for name in ("examples", "tests", "deploy"):
        (folder / name).symlink_to(SOURCE / name)
    return folder


@pytest.fixture(scope="module")
def app(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The ./app of every page, built as check.md shows."""
    tool("nvcc")
    folder = like_a_clone(tmp_path_factory.mktemp("app"))
    shell(console_steps(SOURCE / "docs/check.md")[0][0], folder)
    return folder / "app"


@pytest.fixture
def folder(app: Path, tmp_path: Path, home: Path) -> Iterator[Path]:
    shutil.copy(app, tmp_path)
    yield like_a_clone(tmp_path)
    if (home / "gpuprobe.sock").exists():
        os.kill(json.loads(run(GPUPROBE, "dashboard", "--json").stdout)["pid"], signal.SIGTERM)
        eventually(lambda: not (home / "gpuprobe.sock").exists())


@each_page
def test_console_commands_run_and_print_what_the_page_shows(page, folder):
    for command, shown in console_steps(page):
        rest = printed = " ".join(shell(command, folder).split())
        for part in re.split(r"\n|\.\.\.", shown):
            words = " ".join(part.split())
            assert words in rest, f"{command}\n{printed}"
            rest = rest[rest.index(words) + len(words) :]


@each_page
def test_every_option_that_a_page_gives_a_command_exists(page):
    overview = run(GPUPROBE, "--help").stdout.split("Examples:")[0]
    names = "|".join(re.findall(r"^  (\w+(?: \w+)?)  ", overview, re.M))
    for name, words in re.findall(rf"gpuprobe ({names}) ([^`|&;)#\n]*)", page.read_text()):
        described = run(GPUPROBE, *name.split(), "--help").stdout.split("Examples:")[0]
        for option in re.findall(r"(?<!\S)--[a-z-]+", f" {words}".split(" -- ")[0]):
            assert re.search(rf"^  (-h,)?{option} ", described, re.M), f"{name} {option}"


def test_the_cpp_snippets_compile(tmp_path):
    source = (Path(__file__).parent / "snippet_names.cuh").read_text()
    snippets = [(page.name, block) for page in PAGES for block in blocks(page, "cpp")]
    for number, (name, block) in enumerate(snippets):
        # Includes and kernels go at file scope, and the rest in a function.
        outer = re.compile(r"^#include[^\n]*|^__global__.*?^}", re.M | re.S)
        source += f'#line 1 "{name}"\n' + "\n".join(outer.findall(block))
        source += f"\nint snippet_{number}() {{\n{outer.sub('', block)}return 0;\n}}\n"
    (tmp_path / "snippets.cu").write_text(source)
    run(GPUPROBE, "fit", HVM, "--emit", tmp_path / "fit.h")
    includes = [f"-I{SOURCE / part}/include" for part in ("client", "core")]
    flags = ["-std=c++17", *includes, "-c", "-o", tmp_path / "snippets.o"]
    run(tool("nvcc"), *flags, tmp_path / "snippets.cu")
    assert len(snippets) >= 4


def test_the_specs_are_valid_and_hvms_is_the_example():
    for page in ("parameters.md", "tuning.md"):
        for spec in blocks(SOURCE / "docs" / page, "toml"):
            run(GPUPROBE, "fit", "-", "--gpu=t4", stdin=spec)
    shown = blocks(SOURCE / "docs/parameters.md", "toml")[0]
    example = [line.split("#")[0].strip() for line in HVM.read_text().splitlines()]
    assert [line for line in shown.splitlines() if line] == [line for line in example if line]


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\(docs/([\w-]+\.md)", (SOURCE / "README.md").read_text())
    assert set(linked) == {page.name for page in (SOURCE / "docs").glob("*.md")}
