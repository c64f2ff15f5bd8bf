#include "run/dry/calls/device_properties.hpp"

#include <cstring>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"

namespace gpuprobe::dry {
namespace {

// The fields that follow totalGlobalMem, in order, by the attributes that they equal. A name in
// brackets is a size_t, and a minus marks what CUDA 13 removed. Source: driver_types.h.
constexpr std::string_view kPropertyFields =
    "[max_shared_memory_per_block] max_registers_per_block warp_size [max_pitch] "
    "max_threads_per_block max_block_dim_x max_block_dim_y max_block_dim_z max_grid_dim_x "
    "max_grid_dim_y max_grid_dim_z -clock_rate [total_constant_memory] compute_capability_major "
    "compute_capability_minor [texture_alignment] [texture_pitch_alignment] -gpu_overlap "
    "multiprocessor_count -kernel_exec_timeout integrated can_map_host_memory -compute_mode "
    "maximum_texture1d_width maximum_texture1d_mipmapped_width -maximum_texture1d_linear_width "
    "maximum_texture2d_width maximum_texture2d_height maximum_texture2d_mipmapped_width "
    "maximum_texture2d_mipmapped_height maximum_texture2d_linear_width "
    "maximum_texture2d_linear_height maximum_texture2d_linear_pitch "
    "maximum_texture2d_gather_width maximum_texture2d_gather_height maximum_texture3d_width "
    "maximum_texture3d_height maximum_texture3d_depth maximum_texture3d_width_alternate "
    "maximum_texture3d_height_alternate maximum_texture3d_depth_alternate "
    "maximum_texturecubemap_width maximum_texture1d_layered_width "
    "maximum_texture1d_layered_layers maximum_texture2d_layered_width "
    "maximum_texture2d_layered_height maximum_texture2d_layered_layers "
    "maximum_texturecubemap_layered_width maximum_texturecubemap_layered_layers "
    "maximum_surface1d_width maximum_surface2d_width maximum_surface2d_height "
    "maximum_surface3d_width maximum_surface3d_height maximum_surface3d_depth "
    "maximum_surface1d_layered_width maximum_surface1d_layered_layers "
    "maximum_surface2d_layered_width maximum_surface2d_layered_height "
    "maximum_surface2d_layered_layers maximum_surfacecubemap_width "
    "maximum_surfacecubemap_layered_width maximum_surfacecubemap_layered_layers "
    "[surface_alignment] concurrent_kernels ecc_enabled pci_bus_id pci_device_id pci_domain_id "
    "tcc_driver async_engine_count unified_addressing -memory_clock_rate global_memory_bus_width "
    "l2_cache_size max_persisting_l2_cache_size max_threads_per_multiprocessor "
    "stream_priorities_supported global_l1_cache_supported local_l1_cache_supported "
    "[max_shared_memory_per_multiprocessor] max_registers_per_multiprocessor managed_memory "
    "multi_gpu_board multi_gpu_board_group_id host_native_atomic_supported "
    "-single_to_double_precision_perf_ratio pageable_memory_access concurrent_managed_access "
    "compute_preemption_supported can_use_host_pointer_for_registered_mem cooperative_launch "
    "-cooperative_multi_device_launch [max_shared_memory_per_block_optin] "
    "pageable_memory_access_uses_host_page_tables direct_managed_mem_access_from_host "
    "max_blocks_per_multiprocessor max_access_policy_window_size "
    "[reserved_shared_memory_per_block] host_register_supported sparse_cuda_array_supported "
    "read_only_host_register_supported timeline_semaphore_interop_supported "
    "memory_pools_supported gpu_direct_rdma_supported gpu_direct_rdma_flush_writes_options "
    "gpu_direct_rdma_writes_ordering mempool_supported_handle_types "
    "deferred_mapping_cuda_array_supported ipc_event_supported cluster_launch "
    "unified_function_pointers";

// Both versions start like this, and end in 63 more ints, which are left at 0.
struct PropertiesStart {
  char name[256];
  CUuuid uuid;
  char luid[8];
  unsigned luid_device_node_mask;
  Bytes total_global_memory;
};
constexpr Bytes kPropertiesEnd = 63 * sizeof(int);

}  // namespace

void write_device_properties(const Card& card, int runtime_major, char* properties) {
  PropertiesStart start{.uuid = kUuid, .total_global_memory = card.total_memory()};
  give_text(card.name(), start.name, sizeof start.name);
  std::string bytes(reinterpret_cast<const char*>(&start), sizeof start);
  const auto append = [&](auto value) {
    bytes.resize(round_up(std::ssize(bytes), sizeof value));
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  for (const std::string_view field : split(kPropertyFields, ' ')) {
    if (field.starts_with('[')) {
      append(Bytes{card.attribute(field.substr(1, field.size() - 2))});
    } else if (!field.starts_with('-')) {
      append(card.attribute(field));
    } else if (runtime_major < 13) {
      append(card.attribute(field.substr(1)));
    }
  }
  bytes.append(kPropertiesEnd, '\0');
  std::memcpy(properties, bytes.data(), bytes.size());
}

}  // namespace gpuprobe::dry
