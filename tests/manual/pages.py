"""The manual's pages, and the examples in them."""

import re
from pathlib import Path

import pytest
from harness import SOURCE

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def console_steps(page: Path) -> list[tuple[str, str]]:
    """Each command and what it is shown to print. A backslash or an open quote continues it."""
    command = r"(?:\\.|'[^']*'|\"[^\"]*\"|#[^\n]*|[^\n])*"
    step = re.compile(rf"^\$ ({command})\n((?:(?!\$ )[^\n]*\n)*)", re.M | re.S)
    return [found for block in blocks(page, "console") for found in step.findall(block)]
