// Kernels whose code restricts how they are launched.
extern "C" {
__global__ void child() {}
__global__ void parent(int* p) {
  if (p != nullptr) child<<<1, 1>>>();
}
__global__ void relaunches(cudaGraphExec_t graph) {
  if (graph != nullptr) cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}
}
