#pragma once

#include <memory>
#include <unordered_map>

#include "run/dry/gpu/status.hpp"

namespace gpuprobe::dry {

// Owns the objects behind one kind of handle, so that a stale handle is an error and not a crash.
template <class T, cudaError_t kUnknownHandle = cudaErrorInvalidResourceHandle>
class Handles {
 public:
  T* add(T object = {}) {
    auto owned = std::make_unique<T>(std::move(object));
    T* handle = owned.get();
    objects_.emplace(handle, std::move(owned));
    return handle;
  }

  // Null if there is no such object.
  T* find(const void* handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second.get();
  }

  T& at(const void* handle) const {
    T* object = find(handle);
    require(object != nullptr, kUnknownHandle);
    return *object;
  }

  void erase(const void* handle) { require(objects_.erase(handle) == 1, kUnknownHandle); }

  template <class Test>
  void erase_if(Test test) {
    std::erase_if(objects_, [&](const auto& entry) { return test(*entry.second); });
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [handle, object] : objects_) visit(*object);
  }

 private:
  std::unordered_map<const void*, std::unique_ptr<T>> objects_;
};

}  // namespace gpuprobe::dry
