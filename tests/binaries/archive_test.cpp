#include <unistd.h>

#include <filesystem>

#include "io/scan.hpp"
#include "tests/binaries/samples.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Each test packs the files of work/ into scan/, and scans that.
class Archives : public ::testing::Test {
 protected:
  Archives() {
    std::filesystem::create_directories(scratch_.path("work"));
    std::filesystem::create_directories(scratch_.path("scan"));
    scratch_.write("work/k.o", sample_bytes("other.o"));
  }

  void shell(const std::string& commands) {
    const Outcome outcome =
        run({"/usr/bin/env", "-C", scratch_.path("work"), "sh", "-ec", commands});
    ASSERT_EQ(outcome.status, 0) << commands << ": " << outcome.err;
  }

  void scan(const std::string& path = "scan") {
    files_.clear();
    errors_.clear();
    const auto take = [&](const Origin& origin, std::vector<Kernel>&&) {
      files_.push_back(origin.file.substr(scratch_.path("scan/").size()));
      parts_ = origin.parts;
    };
    const auto errors = scan_path(scratch_.path(path), {}, {take});
    for (const Error& error : errors ? *errors : std::vector{errors.error()})
      errors_.push_back(error.message);
  }

  Scratch scratch_;
  std::vector<std::string> files_, errors_, parts_;
};

TEST_F(Archives, EachKindIsReadAloneAndInAFolderAndIsAnErrorWhenCut) {
  const std::array<std::string, 3> kinds[] = {
      {"a.zip", "cmake -E tar cf a.zip --format=zip k.o", "(k.o)"},
      {"a.7z", "cmake -E tar cf a.7z --format=7zip k.o", "(k.o)"},
      {"a.tar", "tar cf a.tar ./k.o", "(k.o)"},
      {"a.tar.gz", "cmake -E tar czf a.tar.gz k.o", "(k.o)"},
      {"a.tar.bz2", "cmake -E tar cjf a.tar.bz2 k.o", "(k.o)"},
      {"a.tar.xz", "cmake -E tar cJf a.tar.xz k.o", "(k.o)"},
      {"k.o.gz", "gzip -k k.o", "(k.o)"},
      {"a.conda",
       "cmake -E tar cf pkg.tar.zst --zstd k.o; cmake -E tar cf a.conda --format=zip pkg.tar.zst",
       "(pkg.tar.zst)(k.o)"},
      {"a.deb",
       "echo 2.0 >debian-binary; cmake -E tar cJf data.tar.xz k.o; "
       "ar rc a.deb debian-binary data.tar.xz",
       "(data.tar.xz)(k.o)"},
  };
  for (const auto& [name, commands, member] : kinds) {
    SCOPED_TRACE(name);
    shell(cat("rm -f ../scan/*; ", commands, "; mv ", name, " ../scan"));
    for (const std::string& path : {std::string("scan"), "scan/" + name}) {
      scan(path);
      EXPECT_THAT(files_, ElementsAre(name + member));
      EXPECT_THAT(errors_, IsEmpty());
    }
    const std::string path = scratch_.path("scan/" + name);
    std::filesystem::resize_file(path, std::filesystem::file_size(path) / 3);
    scan();
    EXPECT_THAT(errors_, ElementsAre(HasSubstr(name)));
  }
}

TEST_F(Archives, AContainerImagesLayersAreReadAndItsLinksAndMarkersAreNoDamage) {
  shell(
      "mkdir -p usr/lib; mv k.o usr/lib; cd usr/lib; ln -s k.o libk.so; ln k.o hard.o; cd ../..;"
      ": >usr/.wh.libgone.so; echo text | gzip >usr/ld.so.8.gz; : | gzip >../scan/empty.gz; tar "
      "czf 5f70bf usr/.wh.libgone.so "
      "usr/ld.so.8.gz usr/lib/k.o usr/lib/libk.so usr/lib/hard.o; tar cf empty.tar -T /dev/null;"
      "tar cf ../scan/image.tar empty.tar 5f70bf");
  scan();
  EXPECT_THAT(files_, ElementsAre("image.tar(5f70bf)(usr/lib/k.o)"));
  EXPECT_THAT(parts_, ElementsAre(scratch_.path("scan/image.tar"), "5f70bf", "usr/lib/k.o"));
  EXPECT_THAT(errors_, IsEmpty());
}

TEST_F(Archives, ATarFileThatStopsBetweenMembersIsAnError) {
  shell("echo text >first; tar cf - first k.o | head -c 1024 >../scan/a.tar");
  scan();
  EXPECT_THAT(errors_, ElementsAre(HasSubstr("a.tar: truncated")));
}

TEST_F(Archives, AThinArchivesObjectsAreReadOrNamed) {
  shell("ar rcT ../scan/thin.a k.o");
  scan("scan/thin.a");
  EXPECT_THAT(files_, ElementsAre("thin.a(../work/k.o)"));
  scan();
  EXPECT_THAT(errors_,
              ElementsAre(HasSubstr("thin.a(../work/k.o): the thin archive's object is not in")));
  shell("mv k.o ../scan; cd ../scan; rm thin.a; ar rcT thin.a k.o");
  scan();
  EXPECT_THAT(files_, ElementsAre("k.o"));
  EXPECT_THAT(errors_, IsEmpty());
}

TEST_F(Archives, AWindowsObjectIsReadAndIsAnErrorWhenCut) {
  std::string header(20, '\0');
  header.replace(0, 2, "\x64\x86");
  scratch_.write("scan/k.obj", header + sample_bytes("specific.fatbin"));
  scan();
  EXPECT_THAT(files_, ElementsAre("k.obj"));
  std::filesystem::resize_file(scratch_.path("scan/k.obj"), 500);
  scan();
  EXPECT_THAT(errors_, ElementsAre(HasSubstr("k.obj: truncated")));
}

TEST_F(Archives, OneThatCannotBeOpenedIsNamed) {
  scratch_.write("scan/root.sqsh", "hsqs and so on");
  scan();
  EXPECT_THAT(errors_, ElementsAre(HasSubstr("root.sqsh: a SquashFS image was not read")));
}

TEST_F(Archives, AnAbsoluteLinkMeansTheFolderAsRootOrIsNamed) {
  shell("ln -s $PWD/k.o ../scan/libk.so; ln -s /bin/sh ../scan/python; cp k.o ../scan/own.o");
  scan();
  EXPECT_THAT(files_, ElementsAre("own.o"));
  EXPECT_THAT(errors_, ElementsAre(HasSubstr("libk.so: a link out of")));
  shell("mkdir -p ../scan$PWD; cp k.o ../scan$PWD");
  scan();
  EXPECT_THAT(files_, ElementsAre("own.o", HasSubstr("/work/k.o")));
  EXPECT_THAT(errors_, IsEmpty());
  shell("ln -s ../work ../scan/elsewhere; mkdir docs; ln -s ../work/docs ../scan/docs");
  scan();
  EXPECT_THAT(errors_, ElementsAre(HasSubstr("elsewhere: a link out of")));
}

}  // namespace
}  // namespace gpuprobe::testing
