#include "core/device/catalog.hpp"

#include <gmock/gmock.h>

#include <set>

#include "core/base/numbers.hpp"
#include "core/device/facts.hpp"
#include "core/device/models.hpp"
#include "core/device/ranges.hpp"
#include "core/device/uncatalogued.hpp"
#include "tests/support/process.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string names_of(std::span<const Profile> cards) {
  std::vector<std::string> names;
  for (const Profile& card : cards) names.push_back(card.name);
  return join(names, ", ");
}

TEST(Catalog, EveryRowIsSoundAndIsFoundByItsOwnName) {
  std::set<std::string> names;
  for (const Model& model : models()) {
    const Profile row = profile_of(model);
    EXPECT_TRUE(names.insert(lower(row.name)).second) << row.name;
    EXPECT_TRUE(validate(row) && row.shared_per_block_optin) << row.name;
    EXPECT_THAT(model.source,
                ::testing::AnyOf("recorded", "listing", "techpowerup", "model-labelled"))
        << row.name;
    EXPECT_GE(row.global_memory, model.memory.low) << row.name;
    EXPECT_LE(row.global_memory, model.memory.high) << row.name;
    EXPECT_EQ(must(find_model(row.name)).name, row.name);
  }
  EXPECT_GE(names.size(), 600);
}

// From PyTorch's device properties and out-of-memory messages in public reports.
TEST(Catalog, EveryPublishedTotalIsInsideItsCardsRange) {
  for (const auto& [name, mebibytes] : {std::pair{"GTX 1080", 8118},
                                        {"Quadro P1000", 4040},
                                        {"Quadro P5000", 16278},
                                        {"GTX 1650 Ti", 4095},
                                        {"GTX 1660 Ti", 5936},
                                        {"T4", 15079},
                                        {"Quadro RTX 8000", 48601},
                                        {"RTX 3080 10GB", 10240},
                                        {"RTX 3090", 24259},
                                        {"RTX A5000", 24114},
                                        {"RTX A6000", 48676},
                                        {"A10G", 22587},
                                        {"A100-PCIE-40GB", 40326},
                                        {"A100-SXM4-40GB", 40536},
                                        {"RTX 3050 A", 4093},
                                        {"RTX 4080", 16049},
                                        {"RTX 4090", 24563},
                                        {"H20", 97285},
                                        {"H100 SXM", 81090},
                                        {"H200", 143156},
                                        {"RTX 5050 Laptop", 8123},
                                        {"RTX 5080", 16302},
                                        {"RTX 5090", 32199},
                                        {"RTX PRO 6000 Max-Q", 97886},
                                        {"B200", 182631},
                                        {"H200 MIG 1g.18gb", 16384}}) {
    const Range range = *memory_of(must(find_model(name)));
    EXPECT_LE(range.low, mebibytes * kMiB) << name;
    EXPECT_GE(range.high, mebibytes * kMiB) << name;
    EXPECT_GE(range.low, range.high / 8 * 7) << name;
  }
}

TEST(Catalog, TheH100IsAsRecorded) {
  const Profile row = must(find_model("H100 80GB HBM3"));
  for (const Fact& fact : facts()) {
    const auto listed = fact_text(row, fact);
    const auto recorded = fact_text(h100(), fact);
    EXPECT_TRUE(!listed || !recorded || listed == recorded) << fact.name;
  }
  EXPECT_EQ(row.attributes,
            (Values{{kCoreClock, 1980000}, {kMemoryClock, 2619000}, {kMemoryBusBits, 5120}}));
}

TEST(Catalog, NamesMatchAsPeopleTypeThem) {
  for (const auto& [typed, name] :
       {std::pair{"1080ti", "NVIDIA GeForce GTX 1080 Ti"},
        {"GTX 1080 Ti, 11 GB", "NVIDIA GeForce GTX 1080 Ti"},
        {"1080", "NVIDIA GeForce GTX 1080"},
        {"RTX3060 mobile", "NVIDIA GeForce RTX 3060 Laptop GPU"},
        {"rtx3060laptop", "NVIDIA GeForce RTX 3060 Laptop GPU"},
        {"3060 12g", "NVIDIA GeForce RTX 3060 12GB"},
        {"NVIDIA GeForce RTX 3050Ti Laptop GPU", "NVIDIA GeForce RTX 3050 Ti Laptop GPU"},
        {"4070tisuper", "NVIDIA GeForce RTX 4070 Ti SUPER"},
        {"4090D", "NVIDIA GeForce RTX 4090 D"},
        {"2070 max-q", "NVIDIA GeForce RTX 2070 with Max-Q Design"},
        {"h100-sxm", "NVIDIA H100 80GB HBM3"},
        {"H20", "NVIDIA H20"},
        {"Tesla A40", "NVIDIA A40"},
        {"RTX A1000", "NVIDIA RTX A1000"},
        {"2000 ada", "NVIDIA RTX 2000 Ada Generation"},
        {"a6000 ada", "NVIDIA RTX 6000 Ada Generation"},
        {"v100s", "Tesla V100S-PCIE-32GB"},
        {"mx450", "NVIDIA GeForce MX450"},
        {"rtx pro 6000 server edition", "NVIDIA RTX PRO 6000 Blackwell Server Edition"},
        {"h200 3g.71gb", "NVIDIA H200 MIG 3g.71gb"},
        {"dgx spark", "NVIDIA GB10"},
        {"orin nano super", "Jetson Orin Nano Super"},
        {"Jetson Nano", "Jetson Nano"}}) {
    EXPECT_EQ(must(find_model(typed)).name, name);
  }
}

TEST(Catalog, ANameThatFitsSeveralVariantsSpansThem) {
  const Profile either = must(find_model("3060"));
  EXPECT_EQ(either.name, "NVIDIA GeForce RTX 3060");
  EXPECT_LT(memory_of(either)->low, 8 * kGiB);
  EXPECT_EQ(memory_of(either)->high, 12 * kGiB);
  EXPECT_THAT(either.notes.back(), HasSubstr("RTX 3060 8GB, NVIDIA GeForce RTX 3060 12GB"));
  EXPECT_EQ(reported_name(must(find_model("3060 12 gb"))), either.name);
  EXPECT_EQ(multiprocessors_of(must(find_model("h100"))), (Range{114, 132}));
  EXPECT_THAT(error_of(find_model("rtx 6000")), HasSubstr("Quadro RTX 6000, NVIDIA RTX 6000 Ada"));
}

TEST(Catalog, AGuessNeverNamesAnotherClassOfCard) {
  EXPECT_THAT(error_of(find_model("rtx 3061")), HasSubstr("did you mean 'rtx 3060'"));
  for (const char* typed : {"H30", "A900", "RTX A600", "B100", "H2000"}) {
    EXPECT_THAT(error_of(find_model(typed)), HasSubstr("unknown GPU"));
    EXPECT_THAT(error_of(find_model(typed)), Not(HasSubstr("did you mean")));
  }
}

TEST(Catalog, ACardIsFoundAmongOtherWords) {
  for (const auto& [text, names] :
       {std::pair{"2x RTX 3090 (used)", "NVIDIA GeForce RTX 3090"},
        {"GA104 [GeForce RTX 3070 Lite Hash Rate] (rev a1)", "NVIDIA GeForce RTX 3070"},
        {"laptop with RTX 4060", "NVIDIA GeForce RTX 4060 Laptop GPU"},
        {"RTX 3080 16 GB RAM", "NVIDIA GeForce RTX 3080 10GB, NVIDIA GeForce RTX 3080 12GB"},
        {"RTX 5070 Super", ""},
        {"NVIDIA A10-4Q", ""},
        {"NVIDIA driver 470 and its L2 cache", ""}}) {
    EXPECT_EQ(names_of(variants_named_in(text)), names) << text;
  }
}

TEST(Catalog, ANameThatShowsOnlyItsArchitectureGetsThatMuch) {
  for (const auto& [name, sm] : {std::pair{"NVIDIA GeForce RTX 5070 SUPER", 120},
                                 {"NVIDIA RTX 9000 Ada Generation", 89},
                                 {"NVIDIA RTX A4200", 86},
                                 {"NVIDIA A100X", 80},
                                 {"GRID T4-8Q", 75}}) {
    const Profile card = uncatalogued_card(name).value();
    EXPECT_EQ(card.compute_capability->sm(), sm) << name;
    EXPECT_EQ(card.multiprocessors, std::nullopt) << name;
  }
  EXPECT_EQ(memory_of(uncatalogued_card("NVIDIA A10-4Q").value()), (Range{3 * kGiB, 4 * kGiB}));
  EXPECT_EQ(multiprocessors_of(uncatalogued_card("A100-SXM4-40GB MIG 1c.3g.20gb").value()),
            (Range{14, 42}));
  for (const char* name : {"RTX 3061", "RTX 7000", "Radeon RX 7900", ""}) {
    EXPECT_FALSE(uncatalogued_card(name)) << name;
  }
}

TEST(Catalog, SearchFindsWhatTheOptionsDoAndFinishesTheLastWord) {
  const Home home;
  for (const auto& [typed, name] : {std::pair{"3060 12gb", "NVIDIA GeForce RTX 3060 12GB"},
                                    {"jetson nano", "Jetson Nano 2GB"},
                                    {"h100 sxm ", "NVIDIA H100 80GB HBM3"},
                                    {"dgx spa", "NVIDIA GB10"}}) {
    const auto found = home.gpuprobe({"devices", "--search", typed, "--json"});
    EXPECT_EQ(found.json<DevicesResponse>().devices.at(0).name, name);
  }
  EXPECT_TRUE(search_catalog("radeon").empty());
}

TEST(Catalog, AnIndexIsTheCallersWhateverTheDaemonSees) {
  Home home;
  home.plug_in_h100(2);
  const auto daemon = home.start_daemon();
  const auto uuid = [&] { return home.gpuprobe({"show", "0", "--json"}).json<Profile>().uuid; };
  const auto of_daemon = uuid();
  // The stand-in driver's way to show this process one other GPU.
  home.environment["STAND_IN_SETTINGS"] = home.write("own.txt", "gpus 1\nserial 1\n");
  home.environment["CUDA_VISIBLE_DEVICES"] = "1";
  EXPECT_NE(uuid(), of_daemon);
  EXPECT_THAT(home.gpuprobe({"show", "1"}).err, HasSubstr("this process sees 1"));
}

}  // namespace
}  // namespace gpuprobe::testing
