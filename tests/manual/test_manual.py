import os
import re
import subprocess

import pytest
from harness import BUILD, SOURCE

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_console_commands_run_and_print_what_the_page_shows(page, home):
    environment = os.environ | {
        "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": str(BUILD / "stand-in"),
    }
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            done = subprocess.run(
                ["bash", "-o", "pipefail", "-c", command],
                cwd=SOURCE,
                env=environment,
                capture_output=True,
                text=True,
            )
            assert done.returncode in (0, 1), f"{command}\n{done.stderr}"
            printed = " ".join((done.stderr + done.stdout).split())
            for line in shown.splitlines():
                for part in line.split("..."):
                    assert " ".join(part.split()) in printed, command


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_finding_code_is_in_the_manual():
    sources = [*SOURCE.glob("core/**/*.cpp"), *SOURCE.glob("guard/**/*.cpp")]
    codes = {c for f in sources for c in re.findall(r'\.code = "([a-z-]+/[a-z-]+)"', f.read_text())}
    page = (SOURCE / "docs/findings.md").read_text()
    assert len(codes) > 40
    assert {code for code in codes if f"`{code}`" not in page} == set()
