// A library that makes a CUDA call on the program's behalf, and so is the caller that the guard
// sees.
#include "tests/guard/stand_in/cupti.hpp"

extern "C" __attribute__((visibility("default"))) void framework_notify(
    const CUpti_CallbackData& call) {
  stand_in_notify(call);
}

extern "C" __attribute__((visibility("default"))) int framework_call(int (*function)()) {
  return function();
}
