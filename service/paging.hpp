#pragma once

#include <algorithm>
#include <span>

#include "core/base/try.hpp"

namespace gpuprobe {

// The part of a sorted list that a request's `offset` and `page_size` ask for.
template <class Item, class Request>
Result<std::span<const Item>> page_of(const std::vector<Item>& all, const Request& request,
                                      Count default_size, Count largest_size) {
  if (request.offset < 0 || request.page_size < 0)
    return invalid("offset or page_size is negative");
  if (request.page_size > largest_size) return too_large("a page holds at most ", largest_size);
  const std::span<const Item> rest =
      std::span(all).subspan(std::min<Count>(request.offset, std::ssize(all)));
  return rest.first(
      std::min<Count>(request.page_size == 0 ? default_size : request.page_size, std::ssize(rest)));
}

}  // namespace gpuprobe
