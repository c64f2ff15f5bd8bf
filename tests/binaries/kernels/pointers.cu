// Kernels that need, or only seem to need, aligned pointers.
#define KERNEL extern "C" __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL copy(float4* out, int n, const float4* in) {
  if (INDEX < n) out[INDEX] = in[INDEX];
}

KERNEL first_lane(const float4* in, double* out) { out[INDEX] = in[INDEX].x; }

KERNEL shifted(float* p) { *reinterpret_cast<float4*>(p + 1) = make_float4(1, 2, 3, 4); }

KERNEL strided_with_tail(float* p, int n) {
  for (int i = INDEX; i < n / 4; i += gridDim.x * blockDim.x) {
    reinterpret_cast<float4*>(p)[i] = make_float4(1, 2, 3, 4);
  }
  if (INDEX < n % 4) p[n - 1 - INDEX] = 1;
}

KERNEL tests_alignment(float* p) {
  if (reinterpret_cast<size_t>(p) % 16 == 0) {
    reinterpret_cast<float4*>(p)[INDEX] = make_float4(1, 2, 3, 4);
  } else {
    p[INDEX] = 1;
  }
}

KERNEL told_by_flag(float* p, bool aligned) {
  if (aligned) {
    reinterpret_cast<float4*>(p)[INDEX] = make_float4(1, 2, 3, 4);
  } else {
    p[INDEX] = 1;
  }
}

KERNEL told_by_width(float* p, int width) {
  if (width >= 4) {
    reinterpret_cast<float4*>(p)[INDEX] = make_float4(1, 2, 3, 4);
  } else {
    p[INDEX] = 1;
  }
}

KERNEL peels_a_head(float* p) {
  while (reinterpret_cast<size_t>(p) % 16 != 0) *p++ = 0;
  *reinterpret_cast<float4*>(p) = make_float4(1, 2, 3, 4);
}

KERNEL byte_offset(char* p, size_t offset) {
  *reinterpret_cast<float4*>(p + offset) = make_float4(1, 2, 3, 4);
}

KERNEL element_offset(float* p, int offset) {
  *reinterpret_cast<float4*>(p + offset) = make_float4(1, 2, 3, 4);
}

KERNEL optional_output(double* p) {
  if (p != nullptr) p[INDEX] = 1;
}
