#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <string_view>

#include "run/guard/cupti/abi.hpp"

// A program that has asked about its GPU may have chosen its launches to suit that GPU, and they
// then say nothing about another. One that never asks has hard-coded them.
namespace gpuprobe {

// What a program can ask about. Each is one bit of a set.
enum Topic : unsigned {
  // The compute capability, or a kernel's attributes, which show the image that was loaded.
  kArchitectureTopic = 1,
  // The limits of a block or a multiprocessor, or a kernel's occupancy.
  kLimitsTopic = 2,
  kMultiprocessorsTopic = 4,
  kMemoryTopic = 8,
  // What cudaDeviceProp tells.
  kPropertiesTopics = 15,
  // The card's name, asked for by itself.
  kNameTopic = 16,
};

// One call that asks about a GPU.
struct DeviceQuery {
  unsigned topics = 0;
  // For the calls that the runtime also makes as it starts: the device, and what is asked of it.
  std::optional<std::pair<int, int>> fact;
};
using ReadQuery = DeviceQuery (*)(const cupti::Call&);

// Null unless the function asks about a GPU. `name` is a plain name.
ReadQuery query_reader(std::string_view name);

// As it starts, the CUDA runtime asks the driver for every fact of every GPU once. Those are not
// the program's questions. Each thread has one of these.
class RuntimeStart {
 public:
  void begin() { asked_.emplace(); }
  void end() { asked_.reset(); }
  // Whether the query is the runtime's. A fact that is asked for a second time is the program's.
  bool includes(const DeviceQuery& query);
  bool under_way() const { return asked_.has_value(); }

 private:
  std::optional<std::set<std::pair<int, int>>> asked_;
};

// The topics that the process has asked about so far. Thread-safe.
class AskedTopics {
 public:
  // Returns the topics that are new. What NVIDIA's libraries ask is their own affair.
  unsigned note(unsigned topics);
  void assume_all() { topics_ = kPropertiesTopics; }
  bool has(Topic topic) const { return (topics_.load(std::memory_order_relaxed) & topic) != 0; }

 private:
  std::atomic<unsigned> topics_ = 0;
};

}  // namespace gpuprobe
