#pragma once

#include "service/call.hpp"

namespace gpuprobe {

// Runs methods after checking the caller's role. Thread-safe.
class Service {
 public:
  // Every answer carries `name`.
  Service(std::string name, std::shared_ptr<Store> store, std::shared_ptr<LocalGpus> local,
          SyncReporter sync_status = {});

  Result<> invoke(const Caller& caller, const Method& method, const void* request, void* response);

  Store& store() { return *store_; }
  LocalGpus& local_gpus() { return *local_; }

 private:
  std::string name_;
  std::shared_ptr<Store> store_;
  std::shared_ptr<LocalGpus> local_;
  SyncReporter sync_status_;
};

// The service as one caller sees it.
class LocalApi : public Api {
 public:
  LocalApi(std::shared_ptr<Service> service, Caller caller)
      : service_(std::move(service)), caller_(std::move(caller)) {}

  Result<> invoke(const Method& method, const void* request, void* response) override {
    return service_->invoke(caller_, method, request, response);
  }

 private:
  std::shared_ptr<Service> service_;
  Caller caller_;
};

}  // namespace gpuprobe
