#pragma once

#include <Python.h>

#include <memory>

namespace gpuprobe::python {

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
// Owns one reference. It is null when the call that made it raised an exception.
using Object = std::unique_ptr<PyObject, Release>;

// While it exists, this thread's questions for the service go to a Python function:
//   ask(method, request_json, deadline_ms) -> (response_json, None) or (None, reason)
// The thread must hold the interpreter's lock. An exception that `ask` raises stays set.
class Asking {
 public:
  explicit Asking(PyObject* ask);
  Asking(const Asking&) = delete;
  ~Asking();

 private:
  PyObject* outer_;
};

}  // namespace gpuprobe::python
