// A card's name, as it is typed, reported by a driver or mentioned in a log.
#include <cstdlib>

#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/device/uncatalogued.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  const std::string_view name(data, size);
  if (const Result<Profile> model = find_model(name); model && !validate(*model)) std::abort();
  if (const auto card = uncatalogued_card(name); card && !card->compute_capability) std::abort();
  has_unknown_word(name);
  variants_named_in(name);
  cards_reported_as(name);
  search_catalog(name);
  return 0;
}
