#pragma once

#include <memory>

#include "service/store/store.hpp"

namespace gpuprobe {

// A store that reads an exported file, again whenever it changes, and refuses writes.
// With no path it is empty.
std::shared_ptr<Store> open_file_store(std::string path);

// The same for the text of an export, which must outlive the store.
std::shared_ptr<Store> open_text_store(std::string_view text);

}  // namespace gpuprobe
