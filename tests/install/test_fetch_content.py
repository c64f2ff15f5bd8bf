"""gpuprobe::offline from a git URL."""

import shutil
from pathlib import Path

from consumer import C_AND_CPP_RUNTIME, WITHOUT_NVCC, assert_judges_launches, build, needed_by
from harness import SOURCE, run


def repository_of_the_working_tree(folder: Path) -> str:
    skipped = shutil.ignore_patterns(".git", "build", "build-*", "node_modules")
    shutil.copytree(SOURCE, folder, ignore=skipped)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=The working tree")
    return folder.as_uri()


def test_a_project_builds_the_offline_library_and_nothing_else(home: Path) -> None:
    url = repository_of_the_working_tree(home / "origin")
    options = [f"-DGPUPROBE_GIT={url}", "-DCMAKE_CXX_FLAGS=-O0", WITHOUT_NVCC]
    if shutil.which("ccache"):
        options.append("-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
    build(home / "origin/examples", home / "build", *options, CCACHE_BASEDIR=home)

    assert_judges_launches(home / "build/will_it_run")
    library = home / "build/_deps/gpuprobe-build/lib/libgpuprobe_offline.so"
    assert needed_by(library) <= C_AND_CPP_RUNTIME
    cache = (home / "build/CMakeCache.txt").read_text()
    assert [tool for tool in ("GRPC_", "SQLite3", "NPM", "GTest", "Python3") if tool in cache] == []
    headers = run("ninja", "-C", home / "build", "-t", "deps").stdout
    assert [
        name for name in ("/archive.h\n", "/zlib.h", "toml++", "Eigen") if name in headers
    ] == []
