#include "tests/support/small_disk.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mount.h>
#include <unistd.h>

#include <filesystem>

#include "io/file.hpp"

namespace gpuprobe::testing {
namespace {

void expect_zero(int status, std::string_view what) {
  if (status != 0) throw std::runtime_error(system_error(what).message);
}

}  // namespace

void SmallDisk::in_own_namespace(const std::function<void()>& test) {
  if (environment("IN_OWN_NAMESPACE")) return test();
  const Scratch folder;
  const Outcome tried = run({"unshare", "-Urm", "mount", "-t", "tmpfs", "tmpfs", folder.path()});
  if (tried.status != 0) GTEST_SKIP() << "this machine forbids user namespaces: " << tried.err;
  const ::testing::TestInfo& self = *::testing::UnitTest::GetInstance()->current_test_info();
  const Outcome again = run({"unshare", "-Urm", std::filesystem::read_symlink("/proc/self/exe"),
                             cat("--gtest_filter=", self.test_suite_name(), '.', self.name())},
                            {{"IN_OWN_NAMESPACE", "1"}});
  EXPECT_EQ(again.status, 0) << again.out << again.err;
  EXPECT_NE(again.out.find("Running 1 test"), std::string::npos);
}

SmallDisk::SmallDisk(std::string folder) : folder_(std::move(folder)) {
  expect_zero(mount("tmpfs", folder_.c_str(), "tmpfs", 0, "size=16m"), folder_);
}

SmallDisk::~SmallDisk() { umount2(folder_.c_str(), MNT_DETACH); }

void SmallDisk::fill() const {
  const Descriptor file(
      open((folder_ + "/filler").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const std::string block(64 * kKiB, 'x');
  while (write(file.get(), block.data(), block.size()) > 0) {
  }
  expect_zero(errno - ENOSPC, "filling the disk");
}

void SmallDisk::make_room() const { expect_zero(unlink((folder_ + "/filler").c_str()), folder_); }

// A second mount, since the first cannot change while a file on it is open for writing.
void SmallDisk::make_read_only() const {
  expect_zero(mount(folder_.c_str(), folder_.c_str(), nullptr, MS_BIND, nullptr), folder_);
  expect_zero(mount(nullptr, folder_.c_str(), nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY, nullptr),
              folder_);
}

void SmallDisk::make_writable() const {
  expect_zero(umount2(folder_.c_str(), MNT_DETACH), folder_);
}

}  // namespace gpuprobe::testing
