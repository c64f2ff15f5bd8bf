#pragma once

#include <unordered_map>

#include "run/dry/gpu/call.hpp"
#include "run/dry/gpu/gpu.hpp"

// The table of stand-ins. Each file of this folder adds those of one part of the API.
namespace gpuprobe::dry {

// Takes the process's lock, makes sure of what the call needs, and runs `body`. Returns the status.
int enter(void (*run)(void* body), void* body);

class Calls {
 public:
  struct Entry {
    void* function;
    Needs needs;
  };

  // `names` has a space between names, for functions whose arguments are passed alike. A name that
  // ends in "@12" is that function as CUDA 12's runtime declares it.
  // The lambda captures nothing, and returns nothing: it succeeds unless it throws.
  template <class Lambda>
  void add(std::string_view names, Lambda, Needs needs = Needs::kContext) {
    add_entry(names, {entry_point<Lambda>(&Lambda::operator()), needs});
  }

  // For a function that returns something other than a status.
  template <class Lambda>
  void add_plain(std::string_view names, Lambda lambda) {
    add_entry(names, {reinterpret_cast<void*>(+lambda), Needs::kNothing});
  }

  const std::unordered_map<std::string_view, Entry>& entries() const { return entries_; }

 private:
  template <class Lambda, class... Arguments>
  static int call(Arguments... arguments) {
    auto body = [&] { Lambda{}(arguments...); };
    return enter([](void* erased) { (*static_cast<decltype(body)*>(erased))(); }, &body);
  }
  template <class Lambda, class... Arguments>
  static void* entry_point(void (Lambda::*)(Arguments...) const) {
    return reinterpret_cast<void*>(&call<Lambda, Arguments...>);
  }
  void add_entry(std::string_view names, Entry entry);

  std::unordered_map<std::string_view, Entry> entries_;
};

const Calls& calls();

void add_allocation_calls(Calls& calls);
void add_array_calls(Calls& calls);
void add_context_calls(Calls& calls);
void add_copy_calls(Calls& calls);
void add_device_calls(Calls& calls);
void add_function_calls(Calls& calls);
void add_graph_calls(Calls& calls);
void add_graph_node_calls(Calls& calls);
void add_launch_calls(Calls& calls);
void add_lookup_calls(Calls& calls);
void add_module_calls(Calls& calls);
void add_nvml_calls(Calls& calls);
void add_pool_calls(Calls& calls);
void add_registration_calls(Calls& calls);
void add_stream_calls(Calls& calls);
void add_virtual_memory_calls(Calls& calls);

}  // namespace gpuprobe::dry
