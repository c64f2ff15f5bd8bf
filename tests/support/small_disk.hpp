#pragma once

#include "tests/support/process.hpp"

namespace gpuprobe::testing {

// A file system of 16 MiB, mounted over a folder.
class SmallDisk {
 public:
  // Runs the present test again in a user and mount namespace of its own, and calls `test` only
  // there. Skips it where the machine forbids that.
  static void in_own_namespace(const std::function<void()>& test);

  explicit SmallDisk(std::string folder);
  SmallDisk(const SmallDisk&) = delete;
  ~SmallDisk();

  void fill() const;
  void make_room() const;
  void make_read_only() const;
  void make_writable() const;

 private:
  const std::string folder_;
};

}  // namespace gpuprobe::testing
