"""The stand-ins answer as the card and its driver would."""

import sys

import pytest
from dry import CASES, GIB, PROGRAMS, cases_of, dry
from harness import CUBIN, SOURCE, not_emulated, run, tool

H100 = "H100 80GB HBM3"
both_runtimes = pytest.mark.parametrize("runtime", [12, 13])


@pytest.mark.parametrize("api", [["runtime"], ["driver", CUBIN]], ids=lambda api: api[0])
def test_the_recorded_launches_get_the_h100s_results(api):
    recording = (SOURCE / "tests/fixtures/h100/launches.tsv").read_text()
    outcome = dry(H100, PROGRAMS / "replay", *api, stdin=recording, status=1)
    rows = [row.split("\t") for row in recording.splitlines()[1:]]
    assert outcome["launches"] == len(rows) == 3000
    for row, line in zip(rows, outcome.printed.splitlines(), strict=True):
        attribute, launch, blocks = line.split("\t")
        assert [attribute, launch] == row[8:10], row
        assert row[10] in ("-", blocks), row


@both_runtimes
def test_properties_and_attributes_are_the_cards(runtime):
    outcome = dry("rtx 3090", cases_of(runtime), "properties")
    compiled_from = {12: 61, 13: 75}[runtime]
    assert outcome.printed == f"NVIDIA GeForce RTX 3090|8.6|82|101376|{compiled_from}|86\n"
    assert outcome["verdict"] == "ok"


@both_runtimes
@pytest.mark.parametrize("case", ["graphs", "textures", "fork", "all-that-is-free"])
def test_a_healthy_program_passes(runtime, case):
    outcome = dry("t4", cases_of(runtime), case)
    assert (outcome["verdict"], outcome["findings"]) == ("ok", []), outcome.printed


def test_each_runtime_has_its_own_name_for_a_bad_block():
    assert "cudaErrorInvalidValue (invalid" in dry("t4", CASES, "block", 2048, status=1).printed
    assert "InvalidConfiguration" in dry("t4", cases_of(12), "block", 2048, status=1).printed


def test_shared_memory_passes_at_the_limit_and_fails_one_past_it():
    assert dry("t4", CASES, "shared", 65536)["verdict"] == "ok"
    outcome = dry("t4", CASES, "shared", 65537, status=1)
    finding = outcome["findings"][0]
    assert (finding["code"], finding["kernel"]) == ("shared-memory/too-large", "staged")
    assert (finding["requested"], finding["limit"]) == (65537, 65536)
    source = (SOURCE / "tests/dry/programs/cases.cu").read_text()
    line = source[: source.index("// launch_staged")].count("\n") + 1
    assert finding["place"].endswith(f"cases.cu:{line}")


def test_a_refused_launch_fails_though_the_program_ignores_it():
    outcome = dry("t4", CASES, "ignored-launch", 1025, status=1)
    assert (outcome.codes(), outcome["exit_status"]) == (["block/too-many-threads"], 0)


def test_a_refused_opt_in_explains_the_programs_exit():
    assert dry("t4", CASES, "opt-in", 98304, status=1).codes() == ["shared-memory/opt-in-refused"]


def test_a_graph_node_is_judged():
    assert dry("t4", CASES, "graphs", 50000, status=1).codes() == ["shared-memory/needs-opt-in"]


def test_a_misaligned_argument_fails():
    assert dry("t4", CASES, "misaligned", 16)["verdict"] == "ok"
    assert dry("t4", CASES, "misaligned", 4, status=1).codes() == ["alignment/kernel-access"]


def test_the_card_picks_its_image():
    outcome = dry(["t4", "a100", "rtx 3060", H100], PROGRAMS / "only_sm_80", status=1)
    first_codes = [result["findings"][0]["code"] for result in outcome.results]
    no_image, opt_in = "no-kernel-image/not-built", "shared-memory/needs-opt-in"
    assert first_codes == [no_image, opt_in, opt_in, no_image]


@pytest.mark.parametrize(
    ("gpu", "warnings"), [("t4", ["program-bug/empty-kernel"]), ("a100", []), (H100, [])]
)
def test_separately_compiled_code_loads_as_linked_or_from_its_ptx(gpu, warnings):
    outcome = dry(gpu, PROGRAMS / "separate")
    assert (outcome["verdict"], outcome.codes("warning"), outcome.printed) == (
        "ok",
        warnings,
        "5\n",
    )
    assert outcome.mentions("managed or mapped memory")


def test_ptx_gets_its_registers_from_ptxas():
    outcome = dry("rtx 4090", CASES, "block", 1024, status=1)
    assert outcome.codes() == ["registers/block-too-large"]
    assert "cudaErrorLaunchOutOfResources" in outcome.printed


def test_an_old_driver_cannot_start_a_new_runtime():
    outcome = dry("t4", CASES, "healthy", options=["--driver", "550"], status=1)
    assert outcome.codes() == ["driver-too-old/toolkit"]
    assert "cudaErrorInsufficientDriver" in outcome.printed


@pytest.mark.parametrize("case", ["allocate", "pool", "virtual"])
def test_each_way_to_allocate_is_counted(case):
    outcome = dry(["rtx 3060 laptop", "rtx 4090"], CASES, case, 8192, status=1)
    assert outcome.verdicts() == ["fails", "ok"]
    assert outcome.results[0]["findings"][0]["code"] == "global-memory/too-large"
    assert 8 * GIB <= outcome.results[1]["peak_memory"] < 8.1 * GIB


def test_memory_within_the_estimate_is_unknown():
    verdicts = [verdict_of_allocating("rtx 3070", size) for size in range(6000, 8600, 100)]
    order = ["ok", "unknown", "fails"]
    assert verdicts == sorted(verdicts, key=order.index) and set(verdicts) == set(order)


def test_a_doubt_about_memory_is_told_once():
    outcome = dry("sm_86", CASES, "stack", 1024)
    assert outcome["verdict"] == "unknown"
    assert sum("memory is not known: name a model" in line for line in outcome["unchecked"]) == 1


def verdict_of_allocating(gpu, mebibytes):
    return dry(gpu, CASES, "allocate", mebibytes, options=["--ignore", "global-memory"])["verdict"]


def test_a_stacks_reserve_comes_on_top_of_the_allocations():
    assert dry("rtx 3070", CASES, "allocate", 6400)["verdict"] == "ok"
    outcome = dry("rtx 3070", CASES, "stack", 6400, status=1)
    assert "cudaErrorMemoryAllocation" in outcome.printed


def test_an_unchecked_allocation_ends_in_an_illegal_access():
    outcome = dry("rtx 3050 ti laptop", CASES, "unchecked-allocation", 6336, status=1)
    assert outcome.codes() == ["global-memory/unchecked-allocation"]
    assert outcome.printed == "an illegal memory access was encountered\n"


def test_a_program_that_retries_with_less_passes():
    outcome = dry("t4", CASES, "shrinking-allocation", 65536)
    assert (outcome["verdict"], outcome.codes("warning")) == ("ok", ["global-memory/too-large"])


def test_the_client_library_chooses_for_the_pretended_card():
    outcome = dry(["t4", "rtx 3060", H100], PROGRAMS / "asks_gpuprobe")
    assert "fails" not in outcome.verdicts()
    assert all(result["launches"] > 0 and not result["findings"] for result in outcome.results)
    assert not any("not modelled" in line for r in outcome.results for line in r["unchecked"])


PRINT_LARGEST_BLOCKS = """
import ctypes, sys
cuda, (context, module, kernel) = ctypes.CDLL("libcuda.so.1"), (ctypes.c_void_p() for _ in "123")
assert cuda.cuInit(0) == cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
assert cuda.cuModuleLoad(ctypes.byref(module), sys.argv[1].encode()) == 0
threads = ctypes.c_int()
for i in range(1, 60):
    if cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"k%d" % i) == 0:
        cuda.cuFuncGetAttribute(ctypes.byref(threads), 0, kernel)
        print(threads.value)
"""


@not_emulated("this Python is for another processor")
@pytest.mark.parametrize("image", ["many.ptx", "many.cubin"])
def test_each_of_a_modules_many_kernels_has_its_own_limits(image, tmp_path):
    bounds = range(1, 50)
    entries = "".join(f".visible .entry k{i}() .maxntid {i} {{ ret; }}\n" for i in bounds)
    (tmp_path / "many.ptx").write_text(f".version 8.0\n.target sm_75\n.address_size 64\n{entries}")
    run(tool("ptxas"), "-arch=sm_90", tmp_path / "many.ptx", "-o", tmp_path / "many.cubin")
    outcome = dry(H100, sys.executable, "-c", PRINT_LARGEST_BLOCKS, tmp_path / image)
    assert outcome.printed.split() == [str(threads) for threads in bounds]
