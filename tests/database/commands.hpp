#pragma once

#include <gmock/gmock.h>

#include <gpuprobe/types/database.hpp>

#include "core/spec/compiled.hpp"
#include "io/file.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {

// A user's database, and the commands that the tests ask it with.
class Stored : public ::testing::Test {
 protected:
  Outcome succeeds(const Arguments& arguments, std::string_view input = "") const {
    Outcome outcome = home.gpuprobe(arguments, input);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }
  std::string refused(const Arguments& arguments, std::string_view input = "") const {
    const Outcome outcome = home.gpuprobe(arguments, input);
    EXPECT_EQ(outcome.status, 2) << outcome.out;
    return outcome.err;
  }

  // Stores the spec "s", whose one parameter takes this much shared memory for each unit.
  Outcome add_spec(Count cost = 1024, const std::string& parameter = "L") const {
    return succeeds({"params", "add", "-"},
                    cat("name = 's'\n[parameters]\n", parameter, " = {min = 1, max = 48}\n",
                        "[launch]\nblock = 32\ndynamic_shared = '", parameter, " * ", cost, "'\n"));
  }
  // "pinned L=4".
  std::string served(const std::string& name = "s") const {
    const FitResult result = succeeds({"params", "get", name, "--gpu", "t4", "--json"})
                                 .json<FitResponse>()
                                 .results.at(0);
    return cat(name_of(result.basis.value()), ' ', to_text(result.values));
  }
  std::vector<StoredValue> values() const {
    return succeeds({"call", "Parameters", "{}"}).json<ParametersResponse>().values;
  }

  Home home;
};

}  // namespace gpuprobe::testing
