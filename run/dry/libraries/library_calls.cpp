#include "run/dry/libraries/library_calls.hpp"

#include <fnmatch.h>

#include <cstring>

#include "core/base/text.hpp"
#include "run/dry/calls/calls.hpp"
#include "run/dry/calls/transfers.hpp"

namespace gpuprobe::dry {
namespace {

// Frameworks refuse a library that is older than the one that they were built with.
constexpr int kLateMinor = 99;

template <int kValue>
void give_int(const Words& arguments, std::size_t position) {
  arguments.output<int>(position) = kValue;
}

void give_two_sizes(const Words& arguments, std::size_t position) {
  give_no_bytes(arguments, position);
  give_no_bytes(arguments, position + 1);
}

void give_version(const Words& arguments, std::size_t position) {
  const int scale =
      this_call->library->title == "cuBLAS" || this_call->library->title == "NCCL" ? 10'000 : 1'000;
  arguments.output<int>(position) =
      this_call->major * scale + this_call->minor.value_or(scale / 100 - 1) * 100;
}

// By libraryPropertyType.
void give_property(const Words& arguments, std::size_t) {
  const std::array parts{this_call->major, this_call->minor.value_or(kLateMinor), 0};
  arguments.output<int>(1) = parts.at(arguments.integer(0));
}

// What a call such as cublasSetStream last set on a handle, for the getter of the same name.
std::uint64_t& setting_of(const Words& arguments) {
  static auto* const settings = new std::map<std::pair<std::uint64_t, std::string>, std::uint64_t>;
  std::string name = this_call->name;
  return (*settings)[{arguments.words[0], name.erase(0, name.find("et", 2))}];
}
void remember(const Words& arguments, std::size_t) { setting_of(arguments) = arguments.words[1]; }
template <class T>
void recall(const Words& arguments, std::size_t) {
  arguments.output<T>(1) = static_cast<T>(setting_of(arguments));
}

// A result that goes to the host or to the device, by the handle's pointer mode.
template <std::size_t kSize>
void compute_scalar(const Words& arguments, std::size_t position) {
  compute(arguments);
  const Allocation* allocation = gpu().memory.find(arguments.words[position]);
  if (allocation != nullptr && !allocation->on_host()) return;
  arguments.output<std::array<char, kSize>>(position) = {};
  witness().read_data("a result that a library would have computed");
}

// The status of the arguments goes to the host.
void compute_with_status(const Words& arguments, std::size_t position) {
  compute(arguments);
  give_int<0>(arguments, position);
}

// cublasSetVector(count, element, source, step, target, step), and the same with rows first.
void copy_vector(const Words& arguments, std::size_t) {
  const Bytes element = arguments.integer(1);
  perform(make_copy({arguments.words[4], arguments.integer(5) * element},
                    {arguments.words[2], arguments.integer(3) * element},
                    {element, arguments.integer(0)}));
}
void copy_matrix(const Words& arguments, std::size_t) {
  const Bytes element = arguments.integer(2);
  perform(make_copy({arguments.words[5], arguments.integer(6) * element},
                    {arguments.words[3], arguments.integer(4) * element},
                    {arguments.integer(0) * element, arguments.integer(1)}));
}

// One cublasLtMatmulHeuristicResult_t, which succeeds and needs no workspace.
void give_algorithm(const Words& arguments, std::size_t position) {
  arguments.output<std::array<char, 96>>(position) = {};
  give_int<1>(arguments, position + 1);
}

void give_fft_plan(const Words& arguments, std::size_t position) {
  static int last_plan = 0;
  arguments.output<int>(position) = ++last_plan;
}

void give_unique_id(const Words& arguments, std::size_t) {
  arguments.output<std::array<char, 128>>(0) = {};
}

void give_communicator(const Words& arguments, std::size_t) {
  if (arguments.integer(1) != 1) throw NotModelled{"for more than one GPU"};
  give_handle(arguments, 0);
}

// The first row that matches is taken, so those with outputs come before the wider patterns.
// Source: the libraries' headers in CUDA 13.0.
// clang-format off
constexpr LibraryCall kLibraryCalls[] = {
    {"cublasGetProperty cublasLtGetProperty cudnnGetProperty cufftGetProperty curandGetProperty "
     "cusolverGetProperty cusparseGetProperty", give_property},
    {"cufftGetVersion curandGetVersion cusolverGetVersion ncclGetVersion", give_version, 0},
    {"cublasGetVersion_v2 cusparseGetVersion", give_version, 1},
    {"*SetStream *SetStream_v2 *SetPointerMode *SetPointerMode_v2 cublasSetMathMode cublasSetAtomicsMode", remember},
    {"*GetStream *GetStream_v2", recall<std::uint64_t>},
    {"*GetPointerMode *GetPointerMode_v2 cublasGetMathMode cublasGetAtomicsMode", recall<int>},
    {"cu*Destroy* cu*_destroyDescr", accept},

    {"cublasCreate_v2 cublasLt*Create", give_handle},
    {"cublas[SG]etVector cublas[SG]etVectorAsync", copy_vector},
    {"cublas[SG]etMatrix cublas[SG]etMatrixAsync", copy_matrix},
    {"cublasSetWorkspace_v2 cublasSetSmCountTarget cublasSetEmulationStrategy cublasLt*SetAttribute "
     "cublasLt*Init_internal", accept},
    {"cublasLtMatmulAlgoGetHeuristic", give_algorithm, 8},
    {"cublasSdot_v2*", compute_scalar<4>, 6},
    {"cublasDdot_v2* cublasCdot[uc]_v2*", compute_scalar<8>, 6},
    {"cublasZdot[uc]_v2*", compute_scalar<16>, 6},
    {"cublasS*nrm2_v2* cublasS*asum_v2* cublasI?am??_v2", compute_scalar<4>, 4},
    {"cublasD*nrm2_v2* cublasD*asum_v2* cublasI?am??_v2_64", compute_scalar<8>, 4},
    {"cublasDotEx* cublasDotcEx*", compute_scalar<2>, 8},
    {"cublas?geqrfBatched", compute_with_status, 6},
    {"cublas?gelsBatched cublas?getrsBatched", compute_with_status, 9},
    {"cublas[HSDCZ]ge[mr]* cublas?geam* cublas?getr[fi]Batched cublas?matinvBatched cublas[SDCZ]tr* "
     "cublas[SDCZ]sy* cublas[CZ]he* cublas?[gsht][bp][mrs]* cublas?dgmm* cublas*scal_v2* cublas?axpy_v2* "
     "cublas?copy_v2* cublas?swap_v2* cublasGemm* cublasAxpyEx* cublasScalEx* cublasLtMatmul "
     "cublasLtMatrixTransform", compute},

    {"cufftCreate cufftPlan[123]d cufftPlanMany", give_fft_plan},
    {"cufftGetSize", give_no_bytes, 1},
    {"cufftMakePlan[12]d", give_no_bytes, 4},
    {"cufftMakePlan3d", give_no_bytes, 5},
    {"cufftMakePlanMany cufftMakePlanMany64", give_no_bytes, 11},
    {"cufftXtMakePlanMany", give_no_bytes, 12},
    {"cufftSetAutoAllocation cufftSetWorkArea", accept},
    {"cufftExec* cufftXtExec", compute},

    {"curandCreateGenerator", give_handle},
    {"curandSet* curandGenerateSeeds", accept},
    {"curandGenerate*", compute},

    {"cusolverDnCreate*", give_handle},
    {"cusolverDn[SDCZ]gesvd_bufferSize", give_int<1>, 3},
    {"cusolverDn[SDCZ]sytrf_bufferSize", give_int<1>, 4},
    {"cusolverDn[SDCZ][gp][eo][qt]rf_bufferSize", give_int<1>, 5},
    {"cusolverDn[SDCZ][ou][rn]gqr_bufferSize cusolverDn[SDCZ][sh][ye]ev[dj]_bufferSize "
     "cusolverDn[SDCZ][sh][ye]evjBatched_bufferSize", give_int<1>, 7},
    {"cusolverDn[SDCZ][ou][rn]mqr_bufferSize cusolverDn[SDCZ]gesvdjBatched_bufferSize", give_int<1>, 11},
    {"cusolverDn[SDCZ]gesvdj_bufferSize", give_int<1>, 12},
    {"cusolverDn[SDCZ]gesvdaStridedBatched_bufferSize", give_int<1>, 16},
    {"cusolverDnXpotrf_bufferSize cusolverDnXgetrf_bufferSize", give_two_sizes, 8},
    {"cusolverDnXgeqrf_bufferSize", give_two_sizes, 10},
    {"cusolverDnXsyevd_bufferSize cusolverDnXsyevBatched_bufferSize cusolverDnXsytrs_bufferSize", give_two_sizes, 11},
    {"cusolverDnXgeev_bufferSize", give_two_sizes, 17},
    {"cusolverDnXgesvd_bufferSize", give_two_sizes, 18},
    {"cusolverDnX*jSet* cusolverDnSet*", accept},
    {"cusolverDn?[gps][eoy]tr[fs] cusolverDn?potr[fs]Batched cusolverDn?geqrf cusolverDn?[ou][rn][gm]qr "
     "cusolverDn?gesvd cusolverDn?gesvdj cusolverDn?gesvdjBatched cusolverDn?[sh][ye]ev[dj] "
     "cusolverDn?[sh][ye]ev*Batched cusolverDnXgeev", compute},

    {"cusparseCreate* cusparse*_createDescr", give_handle},
    {"cusparseXc??sort_bufferSizeExt", give_no_bytes, 6},
    {"cusparseSpMV_bufferSize cusparseSpSV_bufferSize", give_no_bytes, 9},
    {"cusparseSpMM_bufferSize cusparseSpSM_bufferSize cusparseSDDMM_bufferSize", give_no_bytes, 10},
    {"cusparseSetMat* cusparseSpMatSet* cusparseDn???Set* cusparseC??Set* cusparse*_preprocess "
     "cusparseSpS[VM]_analysis", accept},
    {"cusparseSpM[VM] cusparseSDDMM cusparseSpS[VM]_solve cusparseXc??2c?? cusparseXcoosortBy* cusparseXcs?sort", compute},

    {"ncclGetUniqueId", give_unique_id},
    {"ncclCommInitAll ncclCommInitRank*", give_communicator},
    {"ncclCommCount", give_int<1>, 1},
    {"ncclCommGetAsyncError ncclCommUserRank ncclCommCuDevice", give_int<0>, 1},
    {"ncclGroupStart ncclGroupEnd ncclCommDestroy ncclCommAbort ncclCommFinalize", accept},
    {"ncclAll* ncclBcast ncclBroadcast ncclReduce ncclReduceScatter", compute},
};
// clang-format on

bool has_name(std::string_view patterns, const std::string& name) {
  return std::ranges::any_of(split(patterns, ' '), [&](std::string_view pattern) {
    return fnmatch(std::string(pattern).c_str(), name.c_str(), 0) == 0;
  });
}

template <std::size_t... kPositions>
int answer_call(decltype(kPositions, std::uint64_t{})... words) {
  Words arguments{{words...}};
  return enter(
      [](void* erased) {
        const LibraryCall& row = *this_call->library_call;
        row.answer(*static_cast<Words*>(erased), row.position);
      },
      &arguments);
}

template <std::size_t... kPositions>
void* answering_function(std::index_sequence<kPositions...>) {
  return reinterpret_cast<void*>(&answer_call<kPositions...>);
}

// These return a value and not a status.
void* plain_function(const std::string& name) {
  const auto text = +[] { return "not supported in a dry run"; };
  const auto version = +[]() -> Count {
    return this_call->major * 10'000 + this_call->minor.value_or(kLateMinor) * 100;
  };
  const auto runtime = +[]() -> Count { return gpu().card.cuda_version(); };
  if (has_name("*GetErrorString *GetErrorName *GetStatusString *GetStatusName ncclGetLastError",
               name)) {
    return reinterpret_cast<void*>(text);
  }
  if (has_name("cudnnGetVersion cublasLtGetVersion", name)) return reinterpret_cast<void*>(version);
  return has_name("*GetCudartVersion", name) ? reinterpret_cast<void*>(runtime) : nullptr;
}

}  // namespace

void give_handle(const Words& arguments, std::size_t position) {
  accept(arguments);
  // Even numbers near no memory, so that using one as a pointer is no silent mistake.
  static std::uint64_t last_handle = std::uint64_t{1} << 56;
  arguments.output<std::uint64_t>(position) = last_handle += 16;
}

void give_no_bytes(const Words& arguments, std::size_t position) {
  arguments.output<std::size_t>(position) = 0;
}

// A descriptor may hold an address for a later call, so each call exposes what it is given.
void accept(const Words& arguments, std::size_t) {
  for (const Address word : arguments.words) gpu().memory.expose(word);
}

void compute(const Words& arguments, std::size_t) {
  Gpu::start({});
  gpu().contexts.make_primary_current_if_none();
  accept(arguments);
  gpu().memory.kernel_ran();
  witness().unchecked(cat(this_call->library->title,
                          " was skipped: its launches and its own memory are not counted"));
}

bool route_library_call(Route& route) {
  if ((route.function = plain_function(route.name)) != nullptr) return true;
  for (const std::span<const LibraryCall> rows :
       {cudnn_calls(), std::span<const LibraryCall>(kLibraryCalls)}) {
    const auto row = std::ranges::find_if(
        rows, [&](const LibraryCall& call) { return has_name(call.names, route.name); });
    if (row == rows.end()) continue;
    route.library_call = &*row;
    route.function =
        answering_function(std::make_index_sequence<sizeof(Words) / sizeof(std::uint64_t)>{});
    return true;
  }
  return false;
}

}  // namespace gpuprobe::dry
