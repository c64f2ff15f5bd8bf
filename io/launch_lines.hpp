#pragma once

#include <functional>
#include <gpuprobe/result.hpp>
#include <gpuprobe/types/check.hpp>

// Files of one launch a line, which `run --record` writes and `check --launches` reads.
namespace gpuprobe {

struct LaunchLine {
  Launch launch;
  // The kernel as it was loaded when the launch was recorded.
  std::optional<Kernel> resources;
  // The GPU that it was recorded on.
  std::optional<std::string> gpu;
  // How often it was seen.
  std::optional<Count> count;
  // The program's CUDA runtime, such as 12040.
  std::optional<Count> runtime_version;
  // Where it stood in the file that was read.
  Count line = 0;
};

// With its newline. The launch's fields and the others are in one object.
std::string write_launch_line(const LaunchLine& line);

// A file's text, whose lines are read a part at a time, on any thread.
class LaunchFile {
 public:
  struct Part {
    std::string_view text;
    Count first_line = 1;
  };

  static Result<LaunchFile> open(const std::string& path);

  const std::string& path() const { return path_; }
  // Of `lines` lines each. They last until the file is moved.
  std::vector<Part> parts(Count lines) const;
  // Each line has a kernel, a grid and a block, and has passed validate(). Errors name the line.
  Result<> read(Part part, const std::function<void(LaunchLine&&)>& take) const;

 private:
  std::string path_;
  std::string text_;
};

}  // namespace gpuprobe
