// The fault of Eigen's Debug builds: a template lets device code call a function that is host-only.
struct Halve {
  float operator()(float x) const { return x / 2; }
};

template <class F>
__host__ __device__ float transform(F f, float x) {
  return f(x);
}

extern "C" __global__ void calls_host(float* p) { p[0] = transform(Halve{}, p[1]); }

__device__ float halve(float x) { return transform(Halve{}, x); }

__device__ float triple(float x) { return 3 * x; }
__device__ float (*chosen)(float) = triple;
extern "C" __global__ void calls_pointer(float* p) { p[0] = chosen(p[1]); }

extern "C" __global__ void does_nothing(float*) {}
