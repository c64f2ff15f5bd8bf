#include "tests/database/commands.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

TEST_F(Stored, WhatACommandReplacesOrRemovesIsNamedAndComesBackInOrder) {
  add_spec();
  succeeds({"params", "pin", "s", "L=4", "--gpu", "t4"});
  EXPECT_THAT(succeeds({"params", "pin", "s", "L=5", "--gpu", "t4"}).out,
              HasSubstr("replaced the pin L=4 for s on Tesla T4"));
  EXPECT_THAT(succeeds({"params", "remove", "s"}).out, HasSubstr("removed the pin L=5"));
  for (const char* expected : {"pinned L=5", "pinned L=4", "model L=48"}) {
    succeeds({"undo"});
    EXPECT_EQ(served(), expected);
  }
  const Change last_undo = succeeds({"history", "--json"}).json<HistoryResponse>().changes.at(0);
  succeeds({"undo", cat(last_undo.id)});
  EXPECT_EQ(served(), "pinned L=4");
  EXPECT_THAT(refused({"undo", cat(last_undo.id)}), HasSubstr("undone already"));
  EXPECT_THAT(refused({"undo", "999"}), HasSubstr("no change 999"));
}

TEST_F(Stored, AnUndoKeepsWhatCameAfterIt) {
  add_spec();
  const Change first = succeeds({"params", "pin", "s", "L=4", "--gpu", "t4", "--json"})
                           .json<PutResponse>()
                           .change.value();
  succeeds({"params", "pin", "s", "L=5", "--gpu", "t4"});
  const Outcome undone = home.gpuprobe({"undo", cat(first.id)});
  EXPECT_EQ(undone.status, 1);
  EXPECT_THAT(undone.err, HasSubstr("kept the pin L=5"));
  EXPECT_EQ(served(), "pinned L=5");
}

TEST_F(Stored, TheListMarksWhatIsServedAndSaysWhyTheRestIsNot) {
  add_spec();
  succeeds({"params", "ban", "s", "L=7", "--gpu", "sm_75"});
  EXPECT_THAT(succeeds({"params", "pin", "s", "L=7", "--gpu", "t4"}).err,
              HasSubstr("is not served: it is banned"));
  succeeds({"params", "pin", "s", "L=40", "--gpu", "a10"});
  const std::string list = succeeds({"params", "list"}).out;
  EXPECT_THAT(
      list,
      ContainsRegex(
          "L=40 +served +pinned 20[-0-9: ]+ by .*L=7 +inapplicable.*it is banned.*L=7 +enforced"));
  EXPECT_THAT(add_spec(4096).err, ContainsRegex("the pin L=40 .* shared-memory/too-large"));
  EXPECT_THAT(add_spec(1024, "M").err,
              HasSubstr("the ban L=7 for s on sm_75 is stored but does not apply"));
}

TEST_F(Stored, ValuesArePagedAndSortedByTheService) {
  add_spec();
  for (const char* value : {"L=3", "L=1", "L=2"})
    succeeds({"params", "ban", "s", value, "--gpu", "t4"});
  const auto page =
      succeeds({"call", "Parameters",
                R"({"order": "written", "descending": true, "offset": 1, "page_size": 1})"})
          .json<ParametersResponse>();
  EXPECT_EQ(page.total, 3);
  ASSERT_EQ(page.values.size(), 1);
  EXPECT_EQ(to_text(page.values[0].choice.values), "L=1");
}

TEST_F(Stored, ATunersMarkNeverReplacesAPersonsBan) {
  add_spec();
  succeeds({"params", "ban", "s", "L=7", "--gpu", "t4", "--note", "wrong results"});
  succeeds(
      {"call", "Put",
       R"({"records": [{"choice": {"spec": "s", "gpu": "Tesla T4", "values": {"L": 7}, "kind": "bad", "how": "tuned"}}]})"});
  EXPECT_EQ(values().at(0).choice.note, "wrong results");
}

TEST_F(Stored, ALaunchCountsEachRunOnce) {
  for (const char* run : {"a", "b", "b"}) {
    succeeds({"call", "Put",
              cat(R"({"records": [{"launch": {"program": "app", "count": 3, "run": ")", run,
                  R"("}}]})")});
  }
  EXPECT_EQ(
      succeeds({"call", "List", "{}"}).json<ListResponse>().records.at(0).launch.value().count, 6);
}

TEST_F(Stored, APoorerListingOfACardLosesNoFactAndTheCardCanBeRemoved) {
  const std::string uuid = "GPU-01234567-89ab-cdef-0123-456789abcdef";
  std::string listing = must(read_text(source_path("tests/fixtures/h100/nvidia-smi-q.txt"), kMiB));
  listing.insert(listing.find("    Product Brand"), cat("    GPU UUID : ", uuid, '\n'));
  const std::string full = home.write("q.txt", listing);
  const Profile first = succeeds({"import", full, "--json"}).json<ImportResponse>().devices.at(0);
  succeeds({"import", "-"}, cat("GPU 0: ", first.name, " (UUID: ", uuid, ")\n"));
  const Profile after = succeeds({"show", "stored", "--json"}).json<Profile>();
  EXPECT_EQ(after.global_memory, first.global_memory);
  EXPECT_EQ(after.driver_version, first.driver_version);
  EXPECT_THAT(succeeds({"import", full}).out, HasSubstr("0 new or changed"));
  succeeds({"remove", "h100"});
  EXPECT_THAT(refused({"show", "stored"}), HasSubstr("no GPU is stored"));
}

}  // namespace
}  // namespace gpuprobe::testing
