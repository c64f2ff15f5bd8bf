// Every phrase in explain's tables, each in a log of its own. This finds a phrase that can never
// match, or that another one hides. remedy_test.cpp and explain_test.cpp have whole messages.
#include <gmock/gmock.h>

#include "core/base/text.hpp"
#include "core/explain/explain.hpp"
#include "core/explain/frameworks.hpp"
#include "core/explain/log.hpp"
#include "core/explain/versions.hpp"

namespace gpuprobe::testing {
namespace {

std::vector<std::string_view> each_of(std::string_view phrases) {
  return phrases.empty() ? std::vector<std::string_view>{} : split(phrases, '|');
}

std::string log_with(const Symptom& symptom, std::string_view phrase, std::string_view near) {
  const CudaError* error = find_cuda_error(symptom.error);
  return cat(near, " : ", phrase, " .", error != nullptr ? cat('\n', error->name) : "");
}

bool shows(const std::string& text, const Symptom& symptom) {
  return std::ranges::count(read_log(text).symptoms, &symptom, &SeenSymptom::symptom) > 0;
}

TEST(Phrases, EachSymptomIsSeenBesideEachOfItsWordsAndGivesItsKind) {
  for (const Symptom& symptom : symptoms()) {
    EXPECT_FALSE(symptom.source.empty()) << symptom.phrases;
    const std::string_view near = symptom.near.substr(0, symptom.near.find('|'));
    for (const std::string_view word : each_of(symptom.near))
      EXPECT_TRUE(shows("CUDA " + log_with(symptom, each_of(symptom.phrases)[0], word), symptom))
          << word;
    for (const std::string_view phrase : each_of(symptom.phrases)) {
      const std::string text = "CUDA " + log_with(symptom, phrase, near);
      EXPECT_TRUE(shows(text, symptom)) << text;
      if (symptom.strength == Strength::kHint) continue;
      const ExplainResponse response = explain(text);
      ASSERT_FALSE(response.causes.empty()) << text;
      EXPECT_EQ(response.causes[0].kind, symptom.diagnosis->kind_text()) << text;
      if (symptom.strength >= Strength::kDecides) {
        EXPECT_TRUE(response.certain) << text;
      }
    }
  }
}

TEST(Phrases, WordsThatOtherSoftwarePrintsAreNeverCertainByThemselves) {
  for (const Symptom& symptom : symptoms()) {
    if (symptom.printed_by != PrintedBy::kAnySoftware) continue;
    for (const std::string_view phrase : each_of(symptom.phrases)) {
      const std::string_view near = symptom.near.substr(0, symptom.near.find('|'));
      const std::string text = "Using CUDA.\nJob 7: " + log_with(symptom, phrase, near);
      EXPECT_FALSE(explain(text).certain) << text;
    }
  }
  for (const CudaError& error : cuda_errors()) {
    for (const std::string_view phrase : each_of(error.common_phrases))
      EXPECT_FALSE(explain(cat("Using CUDA.\nJob 7: ", phrase)).certain) << phrase;
  }
}

TEST(Phrases, EachMessageOfAnErrorNamesIt) {
  for (const CudaError& error : cuda_errors()) {
    for (const std::string_view phrases : {error.phrases, error.common_phrases}) {
      for (const std::string_view phrase : each_of(phrases))
        EXPECT_EQ(explain(cat("step.cu:12: ", phrase)).cuda_error, error.name) << phrase;
    }
  }
}

TEST(Phrases, EachSignOfAgeBoundsTheProgramsCuda) {
  for (const SignOfAge& sign : signs_of_age()) {
    for (const std::string_view phrase : each_of(sign.phrases))
      EXPECT_EQ(read_log(cat("in /", phrase, "/")).newest_cuda, sign.newest_cuda) << phrase;
  }
}

TEST(Phrases, EachFalseAlarmGivesItsNoteAndNoCause) {
  for (const FalseAlarm& alarm : false_alarms()) {
    for (const std::string_view phrase : each_of(alarm.phrases)) {
      const ExplainResponse response = explain(cat("On the GPU: ", phrase));
      EXPECT_THAT(response.causes, ::testing::IsEmpty()) << phrase;
      EXPECT_THAT(response.notes, ::testing::Contains(alarm.note)) << phrase;
    }
  }
}

TEST(Phrases, EachFrameworkIsKnownByEachOfItsWordsAndEachSettingHasASource) {
  for (const std::string_view framework : frameworks()) {
    for (const std::string_view phrase : each_of(framework))
      EXPECT_THAT(read_log(cat("in /", phrase, "/")).frameworks, ::testing::Contains(framework));
  }
  for (const FrameworkSetting& setting : framework_settings())
    EXPECT_FALSE(setting.source.empty()) << setting.fix;
  EXPECT_THAT(read_log("ajax failed").frameworks, ::testing::IsEmpty());
}

}  // namespace
}  // namespace gpuprobe::testing
