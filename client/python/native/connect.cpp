// The module reaches the store through a Python function that runs the gpuprobe command. So gRPC,
// Protobuf and SQLite are never loaded into the Python process.
#include "client/connect.hpp"

#include <utility>

#include "client/python/native/python.hpp"
#include "core/base/try.hpp"
#include "io/json.hpp"

namespace gpuprobe {
namespace {

thread_local PyObject* current_ask = nullptr;

class PythonApi : public Api {
 public:
  explicit PythonApi(std::chrono::milliseconds deadline) : deadline_(deadline) {}

  Result<> invoke(const Method& method, const void* request, void* response) override {
    if (current_ask == nullptr || current_ask == Py_None) return unavailable("no store was asked");
    std::string json;
    write_json(*method.request, request, JsonStyle::kBrief, json);
    const python::Object reply(PyObject_CallFunction(current_ask, "ssL", cat(method.name).c_str(),
                                                     json.c_str(),
                                                     static_cast<long long>(deadline_.count())));
    const char* answer = nullptr;
    const char* reason = nullptr;
    if (!reply || PyArg_ParseTuple(reply.get(), "zz", &answer, &reason) == 0) {
      return unavailable("the question was interrupted");
    }
    if (answer == nullptr) return unavailable(reason);
    return read_json(answer, *method.response, response);
  }

 private:
  std::chrono::milliseconds deadline_;
};

}  // namespace

python::Asking::Asking(PyObject* ask) : outer_(std::exchange(current_ask, ask)) {}
python::Asking::~Asking() { current_ask = outer_; }

std::shared_ptr<Api> connect(const ConnectOptions& options) {
  return std::make_shared<PythonApi>(options.deadline);
}

}  // namespace gpuprobe
