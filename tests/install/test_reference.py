"""Man pages and completions, in the real tools."""

import re
import shlex
from pathlib import Path

import pytest
from harness import BUILD, run, tool

SHARE = BUILD / "deploy/reference/share"
PAGES = sorted(SHARE.glob("man/man1/*.1"))


def bash_offers(line: str) -> list[str]:
    words = line.split(" ")
    script = f"""
        source {SHARE}/bash-completion/completions/{words[0]}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _{words[0]} {shlex.join([words[0], words[-1], words[-2]])}
        echo "${{COMPREPLY[@]}}"
    """
    return run("bash", "-c", script).stdout.split()


def fish_offers(line: str) -> list[str]:
    script = (
        f"source {SHARE}/fish/vendor_completions.d/{line.split()[0]}.fish; complete -C '{line}'"
    )
    offers = run(tool("fish"), "--no-config", "-c", script).stdout
    return [offer.split("\t")[0] for offer in offers.splitlines()]


def zsh_offers(line: str) -> list[str]:
    # Zsh completes only in a terminal: this presses Tab, then prints the line that results.
    script = f"""
        zmodload zsh/zpty
        zpty shell zsh -fi
        zpty -w shell 'fpath+={SHARE}/zsh/vendor-completions; autoload compinit; compinit -uD'
        zpty -w shell 'show() {{ print "<<$BUFFER>""> "; exit }}; zle -N show; bindkey ^X show'
        zpty -w -n shell '{line}'$'\\t\\C-x'
        zpty -r shell seen '*>> *'
        print -r $seen
    """
    seen = run("timeout", "60", tool("zsh"), "-fc", script).stdout
    return re.findall(r"<<gpuprobe.* (\S+) ?>> ", seen)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("gpuprobe sugg", "suggest"),
        ("gpuprobe params pi", "pin"),
        ("gpuprobe check app --coop", "--cooperative"),
        ("gpuprobe params pin k --no", "--note"),
        ("gpuprobed --sha", "--shared"),
    ],
)
def test_the_shell_completes_commands_and_their_options(shell: str, line: str, word: str) -> None:
    offers = {"bash": bash_offers, "zsh": zsh_offers, "fish": fish_offers}[shell]
    assert offers(line) == [word]


def test_the_command_prints_the_installed_script_and_refuses_other_shells() -> None:
    printed = run(BUILD / "bin/gpuprobe", "completion", "bash").stdout
    assert printed == (SHARE / "bash-completion/completions/gpuprobe").read_text()
    assert "bash, zsh or fish" in run(BUILD / "bin/gpuprobe", "completion", "csh", status=2).stderr


def test_every_command_has_a_page_with_all_of_its_options() -> None:
    overview = run(BUILD / "bin/gpuprobe", "--help").stdout.split("Examples:")[0]
    commands = re.findall(r"^  (\w+(?: \w+)?)  ", overview, re.MULTILINE)
    assert "params pin" in commands
    for program, *words in [["gpuprobed"], *(["gpuprobe", *name.split()] for name in commands)]:
        page = Path(SHARE, "man/man1", "-".join([program, *words]) + ".1").read_text()
        help_text = run(BUILD / "bin" / program, *words, "--help").stdout
        options = set(re.findall(r"^  (?:-h,)?(--[\w-]+)", help_text, re.MULTILINE))
        assert options == set(
            re.findall(r"^\\fB(--[\w-]+)", page.replace("\\-", "-"), re.MULTILINE)
        )


def test_the_pages_format_without_warnings() -> None:
    shown = run(tool("man"), "--warnings", "--local-file", *PAGES, MANWIDTH="100")
    assert "gpuprobe check ./app --gpu sm_75+" in shown.stdout and shown.stderr == ""
