#pragma once

#include "run/report/events.hpp"

namespace gpuprobe {

// A finding with its numbers and fixes, as printed when it is first met.
std::string report_text(const Report& report);

// Each finding's count, then the number of launches checked or why none was.
std::string summary_text(const RunSummary& summary);

}  // namespace gpuprobe
