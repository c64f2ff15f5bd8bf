#include "service/service.hpp"

#include "core/base/try.hpp"

namespace gpuprobe {

Service::Service(std::string name, std::shared_ptr<Store> store, std::shared_ptr<LocalGpus> local,
                 SyncReporter sync_status)
    : name_(std::move(name)),
      store_(std::move(store)),
      local_(std::move(local)),
      sync_status_(std::move(sync_status)) {}

Result<> Service::invoke(const Caller& caller, const Method& method, const void* request,
                         void* response) {
  if (caller.role < method.least_role) {
    return denied(method.name, caller.role == Role::kAnonymous
                                   ? " needs a credential"
                                   : " writes, and this credential is read-only");
  }
  try {
    return method.run({caller, *store_, *local_, name_, sync_status_}, request, response);
  } catch (const std::bad_alloc&) {
    return unavailable(method.name, " ran out of memory; ask for less at once");
  } catch (const std::exception& error) {
    return Error{ErrorKind::kInternal, cat(method.name, " failed: ", error.what())};
  }
}

}  // namespace gpuprobe
