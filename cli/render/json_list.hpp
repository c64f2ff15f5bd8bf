#pragma once

#include "cli/session.hpp"

namespace gpuprobe {

// Prints {"KEY": [items], ...} as the items come, one on each line, since there may be millions.
class JsonList {
 public:
  JsonList(Session& session, std::string_view key) : session_(session), key_(key) {}

  // The item is a struct, and gains a "file" field if `file` is not empty.
  template <class T>
  void add(const T& item, const std::string& file) {
    add(kShape<T>, &item, file);
  }

  // The fields of the struct `rest` follow the list.
  template <class T>
  void finish(const T& rest) {
    finish_with(to_json(rest));
  }

 private:
  void add(const Shape& shape, const void* item, const std::string& file);
  void finish_with(std::string_view rest);

  Session& session_;
  std::string_view key_;
  bool started_ = false;
  std::string pending_;
};

}  // namespace gpuprobe
