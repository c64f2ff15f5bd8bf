#pragma once

#include <gpuprobe/result.hpp>
#include <string_view>
#include <vector>

#include "io/json_library.hpp"
// After the settings above.
#include <rapidjson/document.h>

namespace gpuprobe {

// A tuner's file, as Python wrote it. A tree takes ten times the memory of its text, so the entries
// of its "cache" or "results" are parsed one at a time. Numbers come as texts. The text must
// outlive this.
class TunerJson {
 public:
  // A cache that was never closed ends at its last whole entry.
  static Result<TunerJson> split(std::string_view text, std::size_t most_entries);

  // All but the entries.
  Result<rapidjson::Document> header() const;
  bool is_cache() const { return is_cache_; }
  // A cache's are in the order of their keys.
  const std::vector<std::string_view>& entries() const { return entries_; }
  Result<rapidjson::Document> parse(std::string_view entry) const;
  static std::string_view key_of(std::string_view entry);

 private:
  // `place` turns a position in `json` into one in the file.
  template <class Place>
  Result<rapidjson::Document> parse(const std::string& json, Place place) const;

  std::string_view text_;
  // Between the brackets of the list of entries.
  std::string_view inside_;
  std::vector<std::string_view> entries_;
  bool is_cache_ = false;
  bool unclosed_ = false;
};

}  // namespace gpuprobe
