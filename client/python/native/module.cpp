// gpuprobe._native: the C ABI for Python. ctypes would cost more than a launch does.
// _native.pyi gives each function's arguments.
#include <gpuprobe/gpuprobe.h>
#include <gpuprobe/lookup.h>

#include "client/python/native/python.hpp"
#include "cuda/devices.hpp"

namespace gpuprobe::python {
namespace {

using Arguments = PyObject* const*;

PyObject* error_type = nullptr;

// Raises gpuprobe.Error for a failed status, unless Python already has an exception, as after
// Ctrl-C.
bool succeeded(int status) {
  if (PyErr_Occurred() != nullptr) return false;
  if (status != 0) PyErr_Format(error_type, "%s", gpuprobe_last_error());
  return status == 0;
}

template <class Handle>
constexpr const char* kCapsuleName =
    std::is_same_v<Handle, gpuprobe_kernel> ? "gpuprobe_kernel" : "gpuprobe_values";

template <class Handle>
bool read(PyObject* capsule, Handle*& handle) {
  handle = static_cast<Handle*>(PyCapsule_GetPointer(capsule, kCapsuleName<Handle>));
  return handle != nullptr;
}

template <class Handle, void (*kRelease)(Handle*)>
PyObject* wrap(int status, Handle* handle) {
  PyObject* capsule = nullptr;
  if (succeeded(status)) {
    capsule = PyCapsule_New(handle, kCapsuleName<Handle>, [](PyObject* dying) {
      if (Handle* owned = nullptr; read(dying, owned)) kRelease(owned);
    });
  }
  if (capsule == nullptr) kRelease(handle);
  return capsule;
}

bool read(PyObject* number, std::int64_t& value) {
  value = PyLong_AsLongLong(number);
  return value != -1 || PyErr_Occurred() == nullptr;
}

bool read(PyObject* truth, std::uint8_t& flag) {
  const int value = PyObject_IsTrue(truth);
  flag = value > 0;
  return value >= 0;
}

// An integer, or a sequence of one to three.
bool read(PyObject* extent, std::int64_t (&axes)[3]) {
  axes[1] = axes[2] = 1;
  if (PyLong_CheckExact(extent) || PySequence_Check(extent) == 0) return read(extent, axes[0]);
  const Object tuple(PySequence_Tuple(extent));
  if (!tuple) return false;
  const Py_ssize_t size = PyTuple_Size(tuple.get());
  if (size < 1 || size > 3) {
    PyErr_Format(PyExc_ValueError, "dimensions are one to three integers, not %zd", size);
    return false;
  }
  for (Py_ssize_t axis = 0; axis < size; ++axis) {
    if (!read(PyTuple_GetItem(tuple.get(), axis), axes[axis])) return false;
  }
  return true;
}

bool read(PyObject* handle, gpuprobe_function& function) {
  function.handle = PyLong_AsVoidPtr(handle);
  return PyErr_Occurred() == nullptr;
}

template <class... Targets>
bool read_all(Arguments arguments, Targets&... targets) {
  return (read(*arguments++, targets) && ...);
}

template <class Integer>
PyObject* triple(const Integer (&axes)[3]) {
  const auto axis = [&](int i) { return static_cast<long long>(axes[i]); };
  return Py_BuildValue("LLL", axis(0), axis(1), axis(2));
}

PyObject* none_if(bool done) { return done ? Py_BuildValue("") : nullptr; }

PyObject* bind(Arguments arguments) {
  gpuprobe_function function{};
  if (!read(arguments[0], function)) return nullptr;
  if (arguments[1] != Py_None) {
    function.image = PyBytes_AsString(arguments[1]);
    if (function.image == nullptr) return nullptr;
    function.image_size = PyBytes_Size(arguments[1]);
  }
  const Asking asking(arguments[2]);
  gpuprobe_kernel* kernel = nullptr;
  const int status = gpuprobe_bind(&function, &kernel);
  return wrap<gpuprobe_kernel, gpuprobe_release>(status, kernel);
}

PyObject* refresh(Arguments arguments) {
  gpuprobe_kernel* kernel = nullptr;
  const Asking asking(arguments[1]);
  return none_if(read(arguments[0], kernel) && succeeded(gpuprobe_refresh(kernel)));
}

PyObject* check(Arguments arguments) {
  gpuprobe_kernel* kernel = nullptr;
  gpuprobe_launch launch{};
  gpuprobe_verdict verdict{};
  if (!read_all(arguments, kernel, launch.grid, launch.block, launch.shared, launch.cooperative) ||
      (arguments[5] != Py_None && !read(arguments[5], launch.cluster)) ||
      !succeeded(gpuprobe_check(kernel, &launch, &verdict))) {
    return nullptr;
  }
  if (verdict.json == nullptr) return PyLong_FromLongLong(verdict.blocks_per_sm);
  return Py_BuildValue("yy", verdict.json, verdict.text);
}

PyObject* configure(Arguments arguments) {
  gpuprobe_kernel* kernel = nullptr;
  gpuprobe_problem problem{};
  gpuprobe_config config{};
  if (!read_all(arguments, kernel, problem.elements, problem.multiple_of, problem.max_block,
                problem.shared_per_thread, problem.shared_per_block, problem.grid_stride,
                problem.cooperative, problem.any_block_size) ||
      !succeeded(gpuprobe_configure(kernel, &problem, &config))) {
    return nullptr;
  }
  return Py_BuildValue("NNns", triple(config.grid), triple(config.block),
                       static_cast<Py_ssize_t>(config.shared), config.basis);
}

PyObject* lookup(Arguments arguments) {
  const char* name = nullptr;
  std::int64_t elements = 0;
  if (PyArg_Parse(arguments[0], "s", &name) == 0 || !read(arguments[1], elements)) return nullptr;
  const Asking asking(arguments[2]);
  gpuprobe_values* values = nullptr;
  const int status = gpuprobe_lookup(name, elements, &values);
  return wrap<gpuprobe_values, gpuprobe_values_release>(status, values);
}

PyObject* apply(Arguments arguments) {
  gpuprobe_values* values = nullptr;
  gpuprobe_function function{};
  return none_if(read_all(arguments, values, function) &&
                 succeeded(gpuprobe_values_apply(values, &function)));
}

PyObject* context(Arguments) { return PyLong_FromUnsignedLongLong(context_id()); }

template <PyObject* (*kFunction)(Arguments), Py_ssize_t kCount>
PyObject* counted_call(PyObject*, Arguments arguments, Py_ssize_t count) {
  if (count == kCount) return kFunction(arguments);
  return PyErr_Format(PyExc_TypeError, "expected %zd arguments, got %zd", kCount, count);
}

template <PyObject* (*kFunction)(Arguments), Py_ssize_t kCount>
PyMethodDef entry(const char* name) {
  const auto untyped = reinterpret_cast<void (*)()>(counted_call<kFunction, kCount>);
  // METH_FASTCALL, which Python 3.9 has, but whose name joined the limited API in 3.10.
  constexpr int kFastCall = 0x80;
  return {name, reinterpret_cast<PyCFunction>(untyped), kFastCall};
}

}  // namespace
}  // namespace gpuprobe::python

PyMODINIT_FUNC PyInit__native() {
  using namespace gpuprobe::python;
  static PyMethodDef functions[] = {entry<bind, 3>("bind"),       entry<refresh, 2>("refresh"),
                                    entry<check, 6>("check"),     entry<configure, 9>("configure"),
                                    entry<lookup, 3>("lookup"),   entry<apply, 2>("apply"),
                                    entry<context, 0>("context"), {}};
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "gpuprobe._native", nullptr, -1, functions};
  Object module(PyModule_Create(&definition));
  error_type = PyErr_NewExceptionWithDoc("gpuprobe.Error", "Why gpuprobe could not answer.",
                                         PyExc_RuntimeError, nullptr);
  if (!module || PyObject_SetAttrString(module.get(), "Error", error_type) != 0) return nullptr;
  return module.release();
}
