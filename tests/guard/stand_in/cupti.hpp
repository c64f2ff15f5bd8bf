#pragma once

#pragma GCC visibility push(default)
#include <cupti.h>

// Tells the subscriber of one side of a call, if it has asked to hear of that function.
void stand_in_notify(const CUpti_CallbackData& call);
#pragma GCC visibility pop
