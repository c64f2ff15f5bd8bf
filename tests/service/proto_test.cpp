#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <gpuprobe/types/check.hpp>
#include <random>

#include "io/json.hpp"
#include "proto/descriptors.hpp"
#include "proto/wire.hpp"
#include "service/api.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {
namespace {

namespace pb = google::protobuf;

const pb::ServiceDescriptor& proto_service() {
  static pb::DescriptorPool pool;
  static const pb::ServiceDescriptor* service = [] {
    pb::FileDescriptorSet files;
    files.ParseFromString(std::string(proto_descriptors()));
    for (const pb::FileDescriptorProto& file : files.file()) pool.BuildFile(file);
    return pool.FindServiceByName(kGrpcService);
  }();
  return *service;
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
             field.message_type() != nullptr ? field.message_type()->name() : field.type_name());
}

void expect_same(const Shape& shape, const pb::Descriptor& message) {
  std::string ours = cat(shape.name, '\n');
  std::string theirs = cat(message.name(), '\n');
  for (const Field& field : shape.fields) {
    ours += cat(proto_type(*field.shape), ' ', field.name, " = ", &field - shape.fields.data() + 1,
                ";\n");
  }
  for (int i = 0; i < message.field_count(); ++i) {
    const pb::FieldDescriptor& field = *message.field(i);
    theirs += cat(proto_type(field), ' ', field.name(), " = ", field.number(), ";\n");
  }
  ASSERT_EQ(ours, theirs);
  for (int i = 0; i < message.field_count(); ++i) {
    const Shape* inner = shape.fields[i].shape;
    while (inner->element != nullptr) inner = inner->element;
    const pb::FieldDescriptor* field = message.field(i);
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
