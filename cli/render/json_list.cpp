#include "cli/render/json_list.hpp"

#include <utility>

namespace gpuprobe {

void JsonList::add(const Shape& shape, const void* item, const std::string& file) {
  pending_ += std::exchange(started_, true) ? ",\n" : cat("{\"", key_, "\":[\n");
  write_json(shape, item, JsonStyle::kComplete, pending_);
  if (!file.empty()) {
    pending_.pop_back();
    pending_ += ",\"file\":";
    write_json(kShape<std::string>, &file, JsonStyle::kComplete, pending_);
    pending_ += '}';
  }
  if (std::ssize(pending_) < 64 * kKiB) return;
  session_.print(pending_);
  pending_.clear();
}

void JsonList::finish_with(std::string_view rest) {
  session_.print(cat(started_ ? pending_ : cat("{\"", key_, "\":["), "\n],", rest.substr(1), '\n'));
}

}  // namespace gpuprobe
