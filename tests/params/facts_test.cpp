#include "core/device/facts.hpp"

#include <gtest/gtest.h>

#include "core/base/text.hpp"

namespace gpuprobe::testing {
namespace {

TEST(Facts, EachAttributeHasTheNumberThatCudasHeaderGivesItsName) {
  const std::map<std::string, int> numbers{
      {"none", 0},
#include "device_attributes.inc"
  };
  for (const Fact& fact : facts()) {
    EXPECT_EQ(numbers.at(lower(fact.attribute_name)), fact.attribute) << fact.name;
  }
}

}  // namespace
}  // namespace gpuprobe::testing
