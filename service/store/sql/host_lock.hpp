#pragma once

#include <chrono>
#include <gpuprobe/result.hpp>
#include <memory>
#include <string>

#include "io/file.hpp"

namespace gpuprobe {

// Gives one host at a time the use of a database, where file locks do not reach other hosts.
//
// The lock is a symbolic link that names its holder, since creating a link is atomic on the server.
// Readers take it too, or they would roll back a live writer's journal as if it had crashed. The
// processes of one host first queue on a file lock, so a link with their own host's name is known
// to be left by a process that died.
class HostLock {
 public:
  // Every host takes the lock once this folder exists, however it has mounted the file system.
  static std::string folder_of(const std::string& database) { return database + "-lock"; }

  // Gives null, with errno set, if the lock cannot be created, as on a read-only or full disk.
  static Result<std::unique_ptr<HostLock>> take(const std::string& database,
                                                std::chrono::milliseconds patience);
  ~HostLock();

  // False once another host has taken it over, because this process held it for too long.
  bool is_held() const { return holder() == name_; }

 private:
  explicit HostLock(std::string folder) : folder_(std::move(folder)), link_(folder_ + "/holder") {}

  std::string holder() const;
  bool is_abandoned(const std::string& holder) const;
  void take_from(const std::string& holder) const;

  const std::string folder_;
  const std::string link_;
  Descriptor queue_;
  // The host, its boot and its mount; and the same with a random word, as the link has it.
  std::string host_;
  std::string name_;
  bool was_taken_ = false;
};

}  // namespace gpuprobe
