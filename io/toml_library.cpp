// Specs are small, so compiling this quickly matters more than running it quickly.
#ifndef __clang__
#pragma GCC optimize("O0")
#endif

#define TOML_IMPLEMENTATION
#include "io/toml.hpp"
