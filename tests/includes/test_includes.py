"""Holds every #include to the table of folders in docs/architecture.md."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

from harness import SOURCE

TABLE = re.search(
    r"^\| Folder \| Holds \| May use \|\n.*\n((?:\|.*\n)+)",
    (SOURCE / "docs/architecture.md").read_text(),
    re.M,
)
MAY_USE = {
    folder: set(re.findall(r"[\w/]+", row.split("|")[3]))
    for row in (TABLE[1] if TABLE else "").splitlines()
    for folder in re.findall(r"`([\w/]+)/`", row.split("|")[1])
}
INCLUDE_ROOTS = ("", "core/include", "client/include")


def folder_of(file: Path) -> str:
    """The deepest folder above the file that has a row."""
    above = [str(parent) for parent in file.relative_to(SOURCE).parents]
    with_rows = [folder for folder in above if folder in MAY_USE]
    assert with_rows, f"add a row for {above[-2]}/ to docs/architecture.md"
    return with_rows[0]


def product_sources() -> list[Path]:
    folders = [cmake.parent for cmake in SOURCE.glob("*/CMakeLists.txt")] + [SOURCE / "deploy"]
    return [
        file
        for folder in folders
        if folder.name not in ("tests", "examples")
        for file in folder.rglob("*")
        if file.suffix in (".cpp", ".hpp", ".c", ".h") and "node_modules" not in file.parts
    ]


def included_by(file: Path) -> list[Path]:
    """The project's own files that this one includes."""
    names = re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', file.read_text(), re.M)
    roots = [file.parent, *(SOURCE / root for root in INCLUDE_ROOTS)]
    return [(root / name).resolve() for name in names for root in roots if (root / name).is_file()]


def test_each_folder_includes_only_what_its_row_allows() -> None:
    includes = [(file, other) for file in product_sources() for other in included_by(file)]
    assert len(includes) > 1000
    wrong = [
        f"{file.relative_to(SOURCE)} includes {other.relative_to(SOURCE)}"
        for file, other in includes
        if folder_of(other) not in MAY_USE[folder_of(file)] | {folder_of(file)}
    ]
    assert not wrong, "\n".join(wrong)


def test_the_table_names_only_its_own_rows_and_has_no_cycle() -> None:
    assert set(TopologicalSorter(MAY_USE).static_order()) == set(MAY_USE)


def test_the_two_programs_stay_apart_and_the_command_line_never_opens_the_database() -> None:
    assert not MAY_USE["cli"] & {"server", "service/store/sql"}
    assert "cli" not in MAY_USE["server"]
