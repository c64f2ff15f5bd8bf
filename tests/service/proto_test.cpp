#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <gpuprobe/types/check.hpp>
#include <gpuprobe/types/records.hpp>
#include <random>

#include "io/json.hpp"
#include "proto/field_numbers.hpp"
#include "proto/wire.hpp"
#include "service/api.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {
namespace {

namespace pb = google::protobuf;

const pb::ServiceDescriptor& proto_service() {
  return *pb::DescriptorPool::generated_pool()->FindServiceByName(kGrpcService);
}

std::string proto_type(const Shape& shape) {
  constexpr std::array kPlain{"bool", "int64", "double", "string", "string", "repeated int64"};
  if (shape.kind == Shape::kStruct) return std::string(shape.name);
  if (shape.element == nullptr) return kPlain[shape.kind];
  const std::string inner = proto_type(*shape.element);
  if (shape.kind == Shape::kMap) return cat("map<string, ", inner, '>');
  if (shape.kind == Shape::kList) return cat("repeated ", inner);
  return shape.element->kind < Shape::kDim3 ? cat("optional ", inner) : inner;
}

std::string proto_type(const pb::FieldDescriptor& field) {
  if (field.is_map()) return cat("map<string, ", proto_type(*field.message_type()->field(1)), '>');
  const bool optional = field.containing_oneof() != nullptr;
  return cat(field.is_repeated() ? "repeated "
             : optional          ? "optional "
                                 : "",
             field.message_type() != nullptr ? std::string(field.message_type()->name())
                                             : std::string(field.type_name()));
}

void expect_same(const Shape& shape, const pb::Descriptor& message) {
  ASSERT_EQ(shape.name, message.name());
  for (std::size_t i = 0; i < shape.fields.size(); ++i) {
    const std::string name(shape.fields[i].name);
    SCOPED_TRACE(cat("the struct and the message must agree on ", shape.name, '.', name));
    const pb::FieldDescriptor* field = message.FindFieldByName(name);
    ASSERT_NE(field, nullptr);
    const Shape* inner = shape.fields[i].shape;
    ASSERT_EQ(proto_type(*inner), proto_type(*field));
    EXPECT_EQ(field_numbers(shape)[i], field->number());
    while (inner->element != nullptr) inner = inner->element;
    if (field->is_map()) field = field->message_type()->field(1);
    if (inner->kind == Shape::kStruct) expect_same(*inner, *field->message_type());
  }
}

void fill_randomly(const Shape& shape, void* value, std::mt19937& random) {
  const Count number =
      random() % 3 == 0 ? 0 : static_cast<Count>(random()) * (random() % 2 == 0 ? 999 : -1);
  if (shape.kind == Shape::kBool) *static_cast<bool*>(value) = number != 0;
  if (shape.kind == Shape::kInteger) *static_cast<Count*>(value) = number;
  if (shape.kind == Shape::kReal) *static_cast<double*>(value) = static_cast<double>(number) / 7;
  if (shape.kind == Shape::kText)
    *static_cast<std::string*>(value) = number == 0 ? "" : cat("é\"", number);
  if (shape.kind == Shape::kDim3) *static_cast<Dim3*>(value) = {number, 0, 3};
  if (shape.kind == Shape::kWord)
    shape.parse(shape.words.empty() ? "8.6" : shape.words[random() % shape.words.size()], value);
  for (const Field& field : shape.fields) fill_randomly(*field.shape, field.locate(value), random);
  for (unsigned items =
           shape.element == nullptr ? 0 : random() % (shape.kind == Shape::kOptional ? 2 : 3);
       items > 0; --items) {
    fill_randomly(*shape.element, shape.add(value, cat("key", items)), random);
  }
}

TEST(Proto, TheFilesDescribeExactlyCoresTypes) {
  ASSERT_EQ(proto_service().method_count(), methods().size());
  for (const Method* method : methods()) {
    const pb::MethodDescriptor* declared =
        proto_service().FindMethodByName(std::string(method->name));
    ASSERT_NE(declared, nullptr) << method->name;
    expect_same(*method->request, *declared->input_type());
    expect_same(*method->response, *declared->output_type());
  }
}

TEST(Proto, EveryMessageSurvivesProtobufsOwnParserAndJson) {
  std::mt19937 random(3);
  pb::DynamicMessageFactory factory;
  const auto round_trip = [&](const Shape& shape, Message (*make)(),
                              const pb::Descriptor* descriptor) {
    const Message sent = make();
    const Message received = make();
    const Message reread = make();
    fill_randomly(shape, sent.get(), random);
    const std::unique_ptr<pb::Message> stock(factory.GetPrototype(descriptor)->New());
    ASSERT_TRUE(stock->ParseFromString(encode_proto(shape, sent.get())));
    stock->DiscardUnknownFields();
    must(decode_proto(stock->SerializeAsString(), shape, received.get()));
    std::array<std::string, 3> json;
    write_json(shape, sent.get(), JsonStyle::kComplete, json[0]);
    write_json(shape, received.get(), JsonStyle::kBrief, json[1]);
    must(read_json(json[1], shape, reread.get()));
    write_json(shape, reread.get(), JsonStyle::kComplete, json[2]);
    ASSERT_EQ(json[0], json[2]);
  };
  for (int round = 0; round < 20 && !HasFailure(); ++round) {
    for (const Method* method : methods()) {
      const pb::MethodDescriptor* declared =
          proto_service().FindMethodByName(std::string(method->name));
      round_trip(*method->request, method->new_request, declared->input_type());
      round_trip(*method->response, method->new_response, declared->output_type());
    }
  }
}

// As a newer version would send it: `word` has become one that this version does not know.
template <class T>
std::string with_new_word(const T& message, std::string_view word) {
  std::string bytes = encode_proto(kShape<T>, &message);
  bytes.at(bytes.find(word)) = 'X';
  // Field 1000, with the value 1.
  return bytes + "\xc0\x3e\x01";
}

template <class T>
Result<T> read_reply(const std::string& bytes) {
  T reply;
  const Result<> read = decode_proto(bytes, kShape<T>, &reply, UnknownWords::kSkip);
  return read ? Result<T>(reply) : read.error();
}

TEST(Proto, ANewerDaemonsFieldsAndWordsAreSkippedInAReply) {
  const CheckResponse checked{.results = {{.gpu = "T4", .verdict = Verdict::kFails}}};
  const auto result =
      must(read_reply<CheckResponse>(with_new_word(checked, "fails"))).results.at(0);
  EXPECT_EQ(result.gpu, "T4");
  EXPECT_EQ(result.verdict, Verdict::kUnknown);

  const Profile gpu{.sources = {{"a", Source::kCatalog}, {"b", Source::kProbed}}};
  EXPECT_THAT(must(read_reply<Profile>(with_new_word(gpu, "catalog"))).sources,
              ::testing::ElementsAre(std::pair{"b", Source::kProbed}));
  const ListRequest optional{.kind = RecordKind::kSpec};
  EXPECT_FALSE(must(read_reply<ListRequest>(with_new_word(optional, "spec"))).kind);
}

TEST(Proto, ANewWordIsRefusedInARequestAndAsTheKindOfAChoice) {
  ListRequest request{.kind = RecordKind::kSpec};
  EXPECT_THAT(error_of(decode_proto(with_new_word(request, "spec"), kShape<ListRequest>, &request)),
              ::testing::HasSubstr("kind cannot be 'Xpec'"));
  EXPECT_FALSE(read_reply<Choice>(with_new_word(Choice{.kind = ChoiceKind::kBad}, "bad")));
}

TEST(Proto, TextThatIsNotUtf8IsSentAsAscii) {
  const Launch launch{.kernel = "k\xff"};
  EXPECT_EQ(must(read_reply<Launch>(encode_proto(kShape<Launch>, &launch))).kernel, "k?");
}

TEST(Proto, ACutMessageOrOneThatWouldFillMemoryIsRefused) {
  CheckRequest request{.launches = {{.kernel = "reduce"}}};
  const std::string whole = encode_proto(kShape<CheckRequest>, &request);
  EXPECT_FALSE(decode_proto(whole.substr(0, whole.size() - 1), kShape<CheckRequest>, &request));
  std::string empty_gpus;
  for (int i = 0; i < 4'000'000; ++i) empty_gpus.append("\x0a\x00", 2);
  EXPECT_THAT(error_of(decode_proto(empty_gpus, kShape<CheckRequest>, &request)),
              ::testing::StartsWith("CheckRequest: gpus is past the limit"));
}

}  // namespace
}  // namespace gpuprobe::testing
