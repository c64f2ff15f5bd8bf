#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/basic.hpp>

namespace gpuprobe::dry {

// What a library offers to the programs that link to it.
struct Exports {
  // "libcublas.so.12".
  std::string soname;
  std::string real_path;
  std::vector<std::string> versions;
  std::vector<std::string> functions;
  // Each name with its size.
  std::vector<std::pair<std::string, Bytes>> variables;
};

// Taking the names from the user's own file means that no release of it can lack one.
// exports.cpp
Result<Exports> read_exports(const std::string& path);

// The bytes of a shared library with these exports. Its functions lead into `stand_ins`, the path
// of libgpuprobe_dry.so, and its variables are zero.
std::string make_facade(const Exports& exports, const std::string& stand_ins);

// Writes that library so that other processes see all of it or none.
Result<> write_facade(const std::string& path, const Exports& exports,
                      const std::string& stand_ins);

}  // namespace gpuprobe::dry
