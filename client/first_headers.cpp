// The first headers had no fingerprints, and called these symbols directly. A program that was
// compiled with them gets the reason in place of "undefined symbol".
#include <gpuprobe/detail/same_headers.hpp>

#define GPUPROBE_REFUSE(symbol) \
  extern "C" GPUPROBE_API void symbol() { gpuprobe::detail::exit_for_other_headers(); }

GPUPROBE_REFUSE(_ZN8gpuprobe4bindERKNS_9KernelRefE)
GPUPROBE_REFUSE(_ZN8gpuprobe5checkERKNS_9KernelRefERKNS_8ProposalE)
GPUPROBE_REFUSE(_ZN8gpuprobe6detail10find_boundERKNS_9KernelRefE)
GPUPROBE_REFUSE(_ZN8gpuprobe6detail9make_roomERKNS_7BindingEl)
GPUPROBE_REFUSE(_ZN8gpuprobe6Client7connectEv)
GPUPROBE_REFUSE(_ZN8gpuprobe6Client7connectERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE)
GPUPROBE_REFUSE(
    _ZN8gpuprobe17lookup_in_contextERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt8optionalIlE)
