// Plays the user's own cuBLAS, of which a dry run must take only the names.
#include "tests/dry/programs/real_blas.hpp"

#include <cstdlib>

[[gnu::constructor]] static void never_loaded() { std::abort(); }

int cublasCreate_v2(void**) { return 1; }
// Some libraries define their functions so, for profilers to replace.
[[gnu::weak]] int cublasSscal_v2(void*, int, const float*, float*, int) { return 1; }
int cublasSdot_v2(void*, int, const float*, int, const float*, int, float*) { return 1; }
int cublasOfTheFuture(void*, float*) { return 1; }
