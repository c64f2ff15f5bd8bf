// Finds the line of a Python program through the interpreter that is already in the process.
#include <dlfcn.h>

#include <future>
#include <utility>

#include "core/base/text.hpp"
#include "run/dry/gpu/place.hpp"
#include "run/report/source_place.hpp"

namespace gpuprobe::dry {
namespace {

using Object = void*;

// Calls a function of Python 3.9 or later. Without it, the result is 0.
template <class Return = Object, class... Arguments>
Return python(const char* name, Arguments... arguments) {
  void* function = dlsym(RTLD_DEFAULT, name);
  if (function == nullptr) return Return();
  return reinterpret_cast<Return (*)(Arguments...)>(function)(arguments...);
}

std::string file_of(Object frame) {
  Object code = python("PyFrame_GetCode", frame);
  Object name = python("PyObject_GetAttrString", code, "co_filename");
  const char* text = python<const char*>("PyUnicode_AsUTF8", name);
  std::string file = text != nullptr ? text : "";
  python<void>("Py_DecRef", name);
  python<void>("Py_DecRef", code);
  return file;
}

// The innermost line of the user's own code, or else of any. It needs the interpreter's lock, and
// runs no bytecode, which could hand that lock to another thread.
std::string place_in_thread(Object thread) {
  std::string place;
  for (Object frame = thread != nullptr ? python("PyThreadState_GetFrame", thread) : nullptr;
       frame != nullptr;) {
    const std::string file = file_of(frame);
    const bool own = is_users_python(file);
    if (own || place.empty()) place = cat(file, ':', python<int>("PyFrame_GetLineNumber", frame));
    python<void>("Py_DecRef",
                 std::exchange(frame, own ? nullptr : python("PyFrame_GetBack", frame)));
  }
  return place;
}

// A thread that runs no Python, as autograd's, works for the main thread. That one is listed last.
std::string place_for(Object thread) {
  std::string place = place_in_thread(thread);
  if (!place.empty()) return place;
  Object next = python("PyInterpreterState_ThreadHead", python("PyInterpreterState_Main"));
  while (next != nullptr) next = python("PyThreadState_Next", thread = next);
  return place_in_thread(thread);
}

}  // namespace

std::string python_place() {
  if (python<int>("Py_IsInitialized") == 0) return "";
  Object thread = python("PyGILState_GetThisThreadState");
  if (python<int>("PyGILState_Check") != 0) return place_for(thread);

  // The holder of the interpreter's lock may be waiting for a lock that this thread holds. So
  // another thread waits for it, and this one gives up after a while.
  struct Errand {
    std::mutex mutex;
    bool abandoned = false;
    std::promise<std::string> place;
  };
  const auto errand = std::make_shared<Errand>();
  std::future<std::string> place = errand->place.get_future();
  std::thread([errand, thread] {
    const int state = python<int>("PyGILState_Ensure");
    if (const std::lock_guard lock(errand->mutex); !errand->abandoned) {
      errand->place.set_value(place_for(thread));
    }
    python<void>("PyGILState_Release", state);
  }).detach();
  if (place.wait_for(std::chrono::seconds(1)) == std::future_status::ready) return place.get();
  const std::lock_guard lock(errand->mutex);
  errand->abandoned = true;
  return "";
}

}  // namespace gpuprobe::dry
