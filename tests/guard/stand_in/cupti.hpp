#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
#include <cupti.h>

// Tells the subscriber of one side of a call, if it has asked to hear of that function.
void stand_in_notify(const CUpti_CallbackData& call);

// Each cuLaunchKernel that succeeds while activity records are on gets one, named by its
// `symbolName`. It lasts this long, or else STAND_IN_MILLISECONDS, or else a microsecond.
void stand_in_next_duration(std::uint64_t nanoseconds);

// Aborts if this thread is inside a callback.
void stand_in_forbid_callback();
#pragma GCC visibility pop
