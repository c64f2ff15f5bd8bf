extern "C" __global__ void plain() {}

extern "C" __global__ void takes_tensor_memory() {
  __shared__ unsigned address;
  asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 32;" ::"r"(
      static_cast<unsigned>(__cvta_generic_to_shared(&address))));
  asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32;" ::"r"(address));
}

#ifdef __block_size__
extern "C" __global__ void __block_size__((128, 1, 1), (2, 2, 1)) in_clusters() {}
#endif
