#include "service/store/sql/host_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <random>
#include <thread>

#include "core/base/text.hpp"
#include "core/base/try.hpp"
#include "io/file_system.hpp"
#include "io/random_word.hpp"

namespace gpuprobe {
namespace {

constexpr Count kAbandonedAfterMinutes = 5;

std::string boot_id() {
  const Result<std::string> id = read_file("/proc/sys/kernel/random/boot_id", kKiB);
  return id ? std::string(trim(*id)) : "";
}

}  // namespace

Result<std::unique_ptr<HostLock>> HostLock::take(const std::string& database,
                                                 std::chrono::milliseconds patience) {
  using Clock = std::chrono::steady_clock;
  const auto wait = [deadline = Clock::now() + patience] {
    std::this_thread::sleep_for(std::chrono::milliseconds(1 + std::random_device{}() % 16));
    return Clock::now() < deadline;
  };
  std::unique_ptr<HostLock> lock(new HostLock(folder_of(database)));
  const auto cannot_create = [&] {
    const int cause = errno;
    lock.reset();
    errno = cause;
    return std::unique_ptr<HostLock>();
  };
  if (mkdir(lock->folder_.c_str(), 0700) != 0 && errno != EEXIST) return cannot_create();
  lock->queue_ = Descriptor(open(cat(lock->folder_, "/queue-", host_label()).c_str(),
                                 O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  struct stat queue {};
  if (!lock->queue_ || fstat(lock->queue_.get(), &queue) != 0) return cannot_create();
  while (flock(lock->queue_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return system_error(cat("cannot lock ", lock->folder_));
    if (!wait()) return unavailable("database is locked: another process is using it");
  }
  lock->host_ = cat(host_label(), ' ', boot_id(), ' ', queue.st_dev, ' ');
  lock->name_ = lock->host_ + random_word();
  while (symlink(lock->name_.c_str(), lock->link_.c_str()) != 0) {
    const int cause = errno;
    const std::string holder = lock->holder();
    // NFS reports a failure if it had to send the request twice.
    if (holder == lock->name_) break;
    errno = cause;
    // sshfs reports EPERM for a link that exists, and it may be gone again by now.
    if (cause != EEXIST && cause != EPERM && cause != EIO) return cannot_create();
    if (lock->is_abandoned(holder)) lock->take_from(holder);
    if (wait()) continue;
    errno = cause;
    if (holder.empty() && cause != EEXIST) return cannot_create();
    return unavailable("the host ", quoted(split(holder, ' ').front()),
                       " is using it; if a process died there, wait ", kAbandonedAfterMinutes,
                       " minutes or remove ", lock->link_);
  }
  lock->was_taken_ = true;
  return lock;
}

HostLock::~HostLock() {
  if (was_taken_ && is_held()) unlink(link_.c_str());
  // Closing would not release it if a forked child has the descriptor too.
  if (queue_) flock(queue_.get(), LOCK_UN);
}

std::string HostLock::holder() const {
  revalidate(folder_);
  std::error_code gone;
  return std::filesystem::read_symlink(link_, gone);
}

bool HostLock::is_abandoned(const std::string& holder) const {
  if (holder.starts_with(host_)) return true;
  // Touching a file tells the time by the server's clock, which also dated the link.
  struct stat now {};
  struct stat link {};
  return !holder.empty() && lstat(link_.c_str(), &link) == 0 &&
         futimens(queue_.get(), nullptr) == 0 && fstat(queue_.get(), &now) == 0 &&
         now.st_mtime - link.st_mtime > 60 * kAbandonedAfterMinutes;
}

// Only one host may remove the link, or a slower one would remove the next holder's.
void HostLock::take_from(const std::string& old_holder) const {
  const std::string claim = cat(folder_, "/ending-", hash_of(old_holder));
  if (symlink(name_.c_str(), claim.c_str()) != 0) return;
  if (holder() == old_holder) unlink(link_.c_str());
  unlink(claim.c_str());
}

}  // namespace gpuprobe
