#pragma once

#include "io/launch_lines.hpp"

namespace gpuprobe {

// A first reading of a file of launches, so that a mistake in it comes before any answer.
struct LaunchSurvey {
  struct Name {
    std::string text;
    // The first line that has the name and no recorded resources.
    std::optional<Count> line_without_resources;
  };

  LaunchFile file;
  // Each once, in the order that they first appear.
  std::vector<Name> names;
  // Whether any launch gives its pointers.
  bool pointers = false;
};

Result<LaunchSurvey> survey_launches(const std::string& path);

}  // namespace gpuprobe
