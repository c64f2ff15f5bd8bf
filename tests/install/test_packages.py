"""The .deb and the tarball, each in a scratch folder."""

import json
import re
import socket
from pathlib import Path

import pytest
from consumer import C_AND_CPP_RUNTIME, WITHOUT_NVCC, assert_judges_launches, build, needed_by
from harness import BUILD, CUBIN, PORTABLE_BUILD, SOURCE, package, run, serving, tool


def dpkg(root: Path, *arguments: str | Path) -> None:
    forced = "--force-depends,script-chrootless,not-root,bad-path"
    run(tool("dpkg"), f"--root={root}", f"--log={root}/log", forced, *arguments)


def install_deb(deb: Path, root: Path) -> Path:
    for folder in ("etc", "var/lib/dpkg/updates"):
        (root / folder).mkdir(parents=True)
    (root / "var/lib/dpkg/status").touch()
    dpkg(root, "--install", deb)
    return root / "usr"


@pytest.fixture(scope="module")
def deb(tmp_path_factory: pytest.TempPathFactory) -> Path:
    tool("dpkg-shlibdeps")
    return package("deb", tmp_path_factory.mktemp("deb"))


@pytest.fixture(scope="module")
def from_deb(deb: Path) -> Path:
    return install_deb(deb, deb.parent / "root")


@pytest.fixture(scope="module")
def from_tarball(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("tarball")
    run("tar", "-xf", package("tarball", folder), "-C", folder, "--strip-components=1")
    return folder


@pytest.fixture(params=["from_deb", "from_tarball"])
def prefix(request: pytest.FixtureRequest) -> Path:
    return Path(request.getfixturevalue(request.param))


def test_the_command_checks_a_launch_through_the_daemon(prefix: Path, home: Path) -> None:
    address = home / "gpuprobe.sock"
    with serving(address, prefix / "bin/gpuprobed"):
        question = ("check", CUBIN, "regs_b", "--block=1024", "--gpu=h100", "--json")
        answer = run(prefix / "bin/gpuprobe", *question, status=1, GPUPROBE_ADDRESS=address)
    assert json.loads(answer.stdout)["results"][0]["findings"][0]["limit"] == 768


def test_run_finds_the_installed_guard(prefix: Path) -> None:
    seen = run(prefix / "bin/gpuprobe", "run", "--", "printenv", "CUDA_INJECTION64_PATH").stdout
    assert Path(seen.strip()).is_relative_to(prefix)


def test_libraries_are_searched_for_only_inside_the_package(prefix: Path) -> None:
    for binary in [*prefix.glob("bin/*"), *prefix.glob("lib*/**/*.so*")]:
        for path in re.findall(r"Library r\w+: \[(.*)\]", run("readelf", "-d", binary).stdout):
            assert all(folder.startswith("$ORIGIN/") for folder in path.split(":")), binary


def test_pkg_config_links_either_library(prefix: Path, home: Path) -> None:
    folder = next(prefix.glob("lib*/**/pkgconfig"))

    def flags(*question: str) -> list[str]:
        return run("pkg-config", *question, PKG_CONFIG_PATH=folder).stdout.split()

    source = prefix / "share/gpuprobe/examples/will_it_run.cpp"
    run("c++", "-std=c++17", "-c", source, "-o", home / "main.o", *flags("--cflags", "gpuprobe"))
    run("c++", home / "main.o", "-o", home / "plain", f"-L{folder.parent}", "-lgpuprobe")
    assert_judges_launches(home / "plain", LD_LIBRARY_PATH=folder.parent)
    for library in ("gpuprobe", "gpuprobe_offline"):
        run("c++", home / "main.o", "-o", home / library, *flags("--libs", library))
        assert_judges_launches(home / library, LD_LIBRARY_PATH=folder.parent)

    # A port that is bound, and not listened on, refuses. Only gRPC's module can find that out.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        variables = {"LD_LIBRARY_PATH": folder.parent, "GPUPROBE_ADDRESS": address}
        assert "Connection refused" in run(home / "gpuprobe", status=2, **variables).stderr
        module = next(folder.parent.glob("libgpuprobe_tcp-*.so"))
        module.rename(home / "module")
        missing = run(home / "gpuprobe", status=2, **variables).stderr
        (home / "module").rename(module)
    assert "needs gRPC, which cannot be loaded" in missing and module.name in missing


def test_find_package_finds_the_deb(from_deb: Path, home: Path) -> None:
    examples = from_deb / "share/gpuprobe/examples"
    build(examples, home / "build", f"-DCMAKE_PREFIX_PATH={from_deb}", WITHOUT_NVCC)
    assert_judges_launches(home / "build/will_it_run")


def test_the_cuda_examples_build_from_the_tarball_and_pass_their_check(
    from_tarball: Path, home: Path
) -> None:
    examples = from_tarball / "share/gpuprobe/examples"
    build(examples, home / "build", f"-DCMAKE_PREFIX_PATH={from_tarball}", CUDACXX=tool("nvcc"))
    assert_judges_launches(home / "build/will_it_run")
    assert "gpuprobe.hvm" in run("ctest", "--test-dir", home / "build").stdout
    assert not [name for name in needed_by(home / "build/hvm_shipped") if "gpuprobe" in name]


def test_the_manuals_cmake_lines_link_and_check_a_program(from_tarball: Path, home: Path) -> None:
    manual = "".join((SOURCE / "docs" / page).read_text() for page in ("install.md", "check.md"))
    shown = re.findall(r"^```cmake\n(.*?)^```", manual, re.M | re.S)
    (home / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(app CUDA)\n"
        f"add_executable(app {SOURCE}/examples/app.cu)\n"
        + "".join(block for block in shown if "FetchContent" not in block)
    )
    # The manual's driver cannot compile the PTX of a newer toolkit, so each family needs a cubin.
    options = (
        f"-DCMAKE_PREFIX_PATH={from_tarball}",
        "-DCMAKE_CUDA_ARCHITECTURES=80;87;90;100;110;120",
    )
    build(home, home / "build", *options, CUDACXX=tool("nvcc"))
    assert "gpuprobe.app" in run("ctest", "--test-dir", home / "build").stdout


def test_the_tarball_needs_little_from_the_machine(from_tarball: Path) -> None:
    allowed = {"libc", "libm", "libdl", "librt", "libpthread", "libresolv", "libgcc_s", "libz"}
    if PORTABLE_BUILD == BUILD:
        # Debian 13's OpenSSL needs zstd.
        allowed |= {"libstdc++", "libssl", "libcrypto", "libzstd"}
    for binary in [*from_tarball.glob("bin/*"), *from_tarball.glob("lib*/**/libgpuprobe*.so")]:
        lines = [line.split() for line in run("ldd", binary).stdout.splitlines() if "=>" in line]
        outside = {name.split(".so")[0] for name, _, at, *_ in lines if str(from_tarball) not in at}
        assert outside <= allowed


def test_no_bundled_library_looks_in_the_builders_folders(from_tarball: Path) -> None:
    for library in from_tarball.glob("lib*/**/gpuprobe/*.so*"):
        assert b"/gpuprobe/manylinux" not in library.read_bytes(), library


def test_the_notices_cover_what_is_compiled_in_and_what_is_bundled(
    prefix: Path, from_tarball: Path
) -> None:
    notices = prefix / "share/doc/gpuprobe/third-party"
    names = (
        "abs archive boost cli11 grpc inter lz4 preact protobuf protozero rapidjson stdc toml zstd"
    )
    bundled = " krb5 ldap nghttp2 pq sqlite" if prefix == from_tarball else ""
    for name in (names + bundled).split():
        texts = [
            file.read_text(errors="replace")
            for file in notices.glob(f"*{name}*/**/*")
            if file.is_file()
        ]
        assert re.search("copyright|licen[cs]e|public domain", "".join(texts), re.I), name


def test_the_offline_library_needs_only_the_c_and_cpp_runtime(prefix: Path) -> None:
    assert needed_by(next(prefix.glob("lib*/**/libgpuprobe_offline.so"))) <= C_AND_CPP_RUNTIME


def test_the_client_library_adds_only_sqlite_and_nghttp2(prefix: Path) -> None:
    listed = run("ldd", next(prefix.glob("lib*/**/libgpuprobe.so"))).stdout
    loaded = set(re.findall(r"(lib\w+?\+*)\.so\S* =>", listed))
    assert loaded - C_AND_CPP_RUNTIME == {"libsqlite3", "libnghttp2"}


def test_the_deb_depends_on_debians_libraries_and_brings_no_copies(deb: Path) -> None:
    assert "libgrpc++" in run("dpkg-deb", "--field", deb, "Depends").stdout
    assert "libgrpc++.so" not in run("dpkg-deb", "--contents", deb).stdout


def test_the_deb_makes_its_user_and_keeps_records_until_it_is_purged(deb: Path, home: Path) -> None:
    tool("systemd-sysusers")
    install_deb(deb, home)
    assert "gpuprobe:" in (home / "etc/passwd").read_text()
    for folder in ("run/gpuprobe", "var/lib/gpuprobe"):
        (home / folder).mkdir(parents=True)
    dpkg(home, "--remove", "gpuprobe")
    assert (home / "var/lib/gpuprobe").exists()
    assert not (home / "run/gpuprobe").exists() and not (home / "usr/bin/gpuprobe").exists()
    dpkg(home, "--purge", "gpuprobe")
    assert not (home / "var/lib/gpuprobe").exists()


def test_systemd_rates_the_unit_as_well_confined(from_deb: Path) -> None:
    unit = from_deb / "lib/systemd/system/gpuprobed.service"
    rating = run(tool("systemd-analyze"), "security", "--offline=true", "--threshold=20", unit)
    assert unit.name in rating.stdout and rating.stderr == ""
