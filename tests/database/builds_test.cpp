#include <gpuprobe/types/suggest.hpp>

#include "tests/database/commands.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class Builds : public Stored {
 protected:
  // The first allows 1,024 threads. The second allows 256, and has 32 KiB of static shared memory.
  void build(const char* version) const {
    home.write("app", must(read_file(build_path(cat("test-kernels/database/", version, ".fatbin")),
                                     kMiB)));
  }
  // "pinned 128".
  std::string suggested(const char* gpu = "a10") const {
    const SuggestResult result =
        succeeds({"suggest", app, "blur", "--elements", "1e6", "--gpu", gpu, "--json"})
            .json<SuggestResponse>()
            .results.at(0);
    return cat(name_of(result.basis.value()), ' ', result.block.value().x);
  }
  CheckResult checked(const std::string& more = "") const {
    return succeeds(
               {"call", "Check",
                cat(R"({"gpus": [{"name": "sm_90"}], "launches": [{"kernel": "blur", "grid": 1, "block": 512}])",
                    more, '}')})
        .json<CheckResponse>()
        .results.at(0);
  }

  const std::string app = home.path("app");
};

TEST_F(Builds, ABanOutlivesARebuild) {
  build("second");
  const std::string usual = suggested();
  build("first");
  succeeds(
      {"params", "ban", app, "blur", "--block", usual.substr(usual.find(' ') + 1), "--gpu", "a10"});
  build("second");
  EXPECT_NE(suggested(), usual);
  succeeds({"params", "remove", "blur", "--banned"});
  EXPECT_EQ(suggested(), usual);
}

TEST_F(Builds, APinIsTransferredToTheNextBuildAndCheckedAgain) {
  build("first");
  succeeds({"params", "pin", app, "blur", "--block", "96", "--gpu", "a10"});
  succeeds({"params", "pin", app, "blur", "--block", "512", "--gpu", "sm_90"});
  EXPECT_EQ(suggested(), "pinned 96");
  build("second");
  EXPECT_EQ(suggested(), "transferred 96");
  EXPECT_THAT(suggested("sm_90"), StartsWith("model"));
  succeeds({"inspect", app, "--store"});
  EXPECT_EQ(values().at(0).state, ValueState::kServed);
  EXPECT_THAT(values().at(1).reason.value(), HasSubstr("block/over-launch-bounds"));
  build("first");
  EXPECT_EQ(suggested("sm_90"), "pinned 512");
}

TEST_F(Builds, TheBuildThatWasStoredLastIsJudgedAndNamed) {
  std::vector<CheckResult> results;
  for (const char* version : {"first", "second", "first"}) {
    build(version);
    succeeds({"inspect", app, "--store"});
    results.push_back(checked());
  }
  EXPECT_EQ(results[1].verdict, Verdict::kFails);
  EXPECT_EQ(results[2].verdict, Verdict::kOk);
  EXPECT_EQ(results[2].build, results[0].build);
  const Program program = succeeds({"programs", "--json"}).json<ProgramsResponse>().programs.at(0);
  ASSERT_EQ(program.builds.size(), 2);
  EXPECT_EQ(program.builds[0].name, results[0].build);
  EXPECT_EQ(checked(cat(R"(, "build": ")", program.builds[1].name, '"')).verdict, Verdict::kFails);
  EXPECT_EQ(checked(R"(, "build": "app")").verdict, Verdict::kOk);
  const Outcome earlier =
      home.gpuprobe({"check", "--stored", "blur", "--build", program.builds[1].name, "--block",
                     "512", "--gpu", "sm_90"});
  EXPECT_EQ(earlier.status, 1);
  EXPECT_THAT(earlier.out, HasSubstr(program.builds[1].name));
}

TEST_F(Builds, APinStoresEveryImageOfItsKernel) {
  build("first");
  succeeds({"params", "pin", app, "blur", "--block", "128", "--gpu", "sm_86"});
  EXPECT_EQ(checked().verdict, Verdict::kOk);
}

TEST_F(Builds, AStoredFolderIsJudgedAsTheFolderIs) {
  const Scratch folder;
  for (const auto& [file, bounds] : {std::pair{"a.ptx", ".maxntid 128"}, {"b.ptx", ""}}) {
    folder.write(file, cat(".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry blur() ",
                           bounds, "\n{\nret;\n}\n"));
  }
  succeeds({"inspect", folder.path() + '/', "--store"});
  EXPECT_EQ(
      home.gpuprobe({"check", folder.path(), "blur", "--block", "256", "--gpu", "sm_90"}).status,
      1);
  EXPECT_EQ(home.gpuprobe({"check", "--stored", "blur", "--block", "256", "--gpu", "sm_90"}).status,
            1);
}

TEST_F(Builds, RemovingAProgramTakesItsBuildsAndLeavesItsBans) {
  for (const char* version : {"first", "second"}) {
    build(version);
    succeeds({"params", "ban", app, "blur", "--block", "64", "--gpu", "a10"});
  }
  EXPECT_THAT(refused({"remove", "ap"}), HasSubstr("did you mean 'app'"));
  EXPECT_THAT(succeeds({"remove", "app"}).out, HasSubstr("removed 6 records"));
  EXPECT_THAT(refused({"check", "--stored", "blur", "--gpu", "sm_90"}), HasSubstr("blur"));
  EXPECT_EQ(values().size(), 2);
  succeeds({"undo"});
  EXPECT_EQ(checked().verdict, Verdict::kFails);
}

TEST_F(Builds, RemoveCanKeepTheNewestBuildsAndWhatTheirPinsNeed) {
  const auto builds = [&] {
    return succeeds({"programs", "--json"}).json<ProgramsResponse>().programs.at(0).builds;
  };
  build("first");
  succeeds({"params", "pin", app, "blur", "--block", "512", "--gpu", "a10"});
  EXPECT_THAT(succeeds({"remove", "app", "--keep", "1"}).out, StartsWith("removed 0 records"));
  build("second");
  succeeds({"inspect", app, "--store"});
  const std::string newest = builds().at(0).name;
  EXPECT_THAT(refused({"remove", newest, "--keep", "1"}), HasSubstr("name their program"));
  EXPECT_THAT(refused({"remove", "apq", "--keep", "1"}), HasSubstr("did you mean 'app'"));
  succeeds({"remove", "app", "--keep", "1"});
  ASSERT_EQ(builds().size(), 1);
  EXPECT_EQ(builds()[0].name, newest);
  EXPECT_EQ(checked().verdict, Verdict::kFails);
  EXPECT_EQ(values().at(0).state, ValueState::kInapplicable);
  succeeds({"undo"});
  EXPECT_EQ(builds().size(), 2);
}

TEST_F(Builds, ASpecWhoseFileWasRebuiltIsAnsweredForTheNewBuild) {
  build("first");
  const std::string spec =
      home.write("s.toml",
                 "name = 's'\n[parameters]\nL = {min = 1, max = 200}\n[kernel]\nfile = 'app'\n"
                 "[launch]\nblock = 32\ndynamic_shared = 'L * 1K'\n");
  succeeds({"params", "add", spec});
  const Arguments flags{"params", "get", "s", "--gpu", "a10", "--flags"};
  const Outcome fresh = succeeds(flags);
  EXPECT_EQ(fresh.out + fresh.err, "-DL=98\n");
  build("second");
  const Outcome stale = succeeds(flags);
  EXPECT_EQ(stale.out, "-DL=67\n");
  EXPECT_THAT(stale.err, HasSubstr("stale"));
  EXPECT_THAT(succeeds({"export", "--only", "s"}).out, ::testing::Not(HasSubstr(home.path())));
}

}  // namespace
}  // namespace gpuprobe::testing
