#include "tests/database/commands.hpp"
#include "tests/service/stored_kernels.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string with_replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST_F(Stored, AnExportRestoresValuesThatNoLongerApply) {
  add_spec();
  succeeds({"params", "pin", "s", "L=40", "--gpu", "t4"});
  add_spec(4096);
  const std::string exported = succeeds({"export"}).out;
  const Home other;
  const Outcome imported = other.gpuprobe({"import", "-"}, exported);
  EXPECT_EQ(imported.status, 0);
  EXPECT_THAT(imported.err,
              HasSubstr("the pin L=40 for s on Tesla T4 is stored but is not served"));
  EXPECT_EQ(other.gpuprobe({"export"}).out, exported);
}

TEST_F(Stored, AnImportKeepsWhatChangedSinceAndTakesAnEditOfTheCurrentVersion) {
  add_spec();
  succeeds({"params", "pin", "s", "L=4", "--gpu", "t4"});
  const std::string old = succeeds({"export"}).out;
  succeeds({"params", "pin", "s", "L=5", "--gpu", "t4"});
  add_spec(512);
  const std::string said = succeeds({"import", "-"}, old).out;
  EXPECT_THAT(said, HasSubstr("kept the spec s"));
  EXPECT_THAT(said, HasSubstr("kept the pin L=5"));
  EXPECT_EQ(served(), "pinned L=5");

  const std::string current = succeeds({"export"}).out;
  EXPECT_THAT(succeeds({"import", "-"}, with_replaced(current, "\"L\":5", "\"L\":6")).out,
              HasSubstr("replaced the pin L=5"));
  succeeds({"import", "-"}, current);
  EXPECT_EQ(served(), "pinned L=6");
  succeeds({"import", "-", "--replace"}, old);
  EXPECT_EQ(served(), "pinned L=4");
}

TEST_F(Stored, ALaterExportUpdatesAStoreThatImportedAnEarlierOne) {
  add_spec();
  std::vector<std::string> exports;
  for (const char* value : {"L=4", "L=5"}) {
    succeeds({"params", "pin", "s", value, "--gpu", "t4"});
    exports.push_back(succeeds({"export", "--only", "s"}).out);
  }
  const Home other;
  for (const std::string& text : exports) other.gpuprobe({"import", "-"}, text);
  EXPECT_EQ(other.gpuprobe({"export", "--only", "s"}).out, exports[1]);
}

TEST_F(Stored, AnExportNeverDestroysADatabaseOrABackup) {
  add_spec();
  EXPECT_THAT(refused({"export", home.path("gpuprobe.db")}), HasSubstr("is a database"));
  EXPECT_EQ(served(), "model L=48");
  const std::string backup = home.path("backup.json");
  succeeds({"export", backup});
  const std::string saved = must(read_file(backup, kMiB));
  EXPECT_EQ(Home().gpuprobe({"export", backup}).status, 2);
  EXPECT_EQ(must(read_file(backup, kMiB)), saved);
}

TEST_F(Stored, OnlyGivesOneSpecOrKernelAndNothingOfTheMachine) {
  add_spec();
  succeeds({"import", "-"}, "GPU 0: Tesla T4 (UUID: GPU-01234567-89ab-cdef-0123-456789abcdef)\n");
  succeeds({"params", "ban", "s", "L=4", "--gpu", "t4"});
  succeeds({"params", "pin", build_path("test-kernels/database/first.fatbin"), "blur", "--block",
            "64", "--gpu", "a10"});
  EXPECT_EQ(must(read_records(succeeds({"export", "--only", "s"}).out)).size(), 2);
  const std::string both = succeeds({"export", "--only", "s", "--only", "blur"}).out;
  EXPECT_EQ(must(read_records(both)).size(), 5);
  EXPECT_THAT(both, Not(HasSubstr("GPU-")));
  EXPECT_THAT(succeeds({"import", "-"}, both).out, HasSubstr("0 new or changed"));
  EXPECT_THAT(refused({"export", "--only", "blurr"}), HasSubstr("did you mean 'blur'"));
}

TEST_F(Stored, TheExamplesShippedExportIsOfItsSpec) {
  succeeds({"import", source_path("examples/hvm_params.json")});
  EXPECT_EQ(succeeds({"params", "get", "hvm.evaluator", "--gpu", "common"}).out,
            succeeds({"fit", source_path("examples/hvm.toml"), "--gpu", "common"}).out);
}

TEST_F(Stored, AFieldOfANewerVersionIsReadAndKept) {
  add_spec();
  succeeds({"params", "pin", "s", "L=4", "--gpu", "t4"});
  run_sql(home,
          R"(UPDATE records SET body = replace(body, '"gpu":', '"gpus":{"n":[1.50,0e49]},"gpu":');)"
          R"(UPDATE records SET body = replace(body, '"min":', '"unit":"KiB","min":');)"
          "INSERT INTO records (owner, key, kind, subject, title, origin, revision, deleted, "
          "updated_at, body) "
          "VALUES ('', 'future/1', 'future', 's', '', '', 99, 0, 1, '{}');"
          "UPDATE counters SET value = 99 WHERE name = 'revision'");
  EXPECT_EQ(served(), "pinned L=4");
  succeeds({"params", "remove", "s"});
  succeeds({"undo"});
  const Home other;
  EXPECT_THAT(other.gpuprobe({"import", "-"}, succeeds({"export"}).out).err,
              HasSubstr("'unit' is kept"));
  const std::string again = other.gpuprobe({"export", "--only", "s"}).out;
  EXPECT_THAT(again, HasSubstr(R"("gpus":{"n":[1.50,0e49]})"));
  EXPECT_THAT(again, HasSubstr(R"("unit":"KiB")"));
}

TEST_F(Stored, AMisspelledFieldInAnEditedExportIsAnError) {
  add_spec();
  succeeds({"params", "pin", "s", "L=4", "--gpu", "t4", "--elements", "1000"});
  const std::string edited = with_replaced(succeeds({"export"}).out, "size_class", "size_clas");
  EXPECT_THAT(refused({"import", "-"}, edited),
              HasSubstr("record 2: choice: unknown field 'size_clas'"));
}

}  // namespace
}  // namespace gpuprobe::testing
