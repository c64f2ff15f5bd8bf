"""Runs the programs that the wheel brings."""

import os
import signal
import sys
from typing import NoReturn

from ._service import PREFIX


def main(name: str = "gpuprobe") -> NoReturn:
    # Python ignores these signals, and the program would otherwise ignore them too.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = str(PREFIX / "bin" / name)
    os.execv(program, [program, *sys.argv[1:]])


def daemon() -> NoReturn:
    main("gpuprobed")


if __name__ == "__main__":
    main()
