// cuDNN answers that every operation has one engine, which needs no workspace. It also lays out a
// recurrent network's weights, since frameworks take their shapes from it.
// Source of the numbers: cuDNN 9's headers.
#include <algorithm>

#include "core/base/text.hpp"
#include "run/dry/gpu/gpu.hpp"
#include "run/dry/libraries/library_calls.hpp"

namespace gpuprobe::dry {
namespace {

// cudnnBackendSetAttribute(descriptor, name, type, count, elements).
void set_backend_attribute(const Words& arguments, std::size_t) {
  constexpr int kPointerType = 6;
  if (arguments.integer(2) != kPointerType) return;
  gpu().memory.expose_pointers_in(
      {reinterpret_cast<const char*>(arguments.words[4]), arguments.words[3] * sizeof(Address)});
}

struct BackendAnswer {
  int attribute;
  Count elements;
  // Absent where the elements are descriptors, which the caller has made.
  std::optional<Count> value;
  int bytes = 8;
};
constexpr BackendAnswer kBackendAnswers[] = {
    {202, 1},        // The heuristics' results.
    {300, 1},        // A configuration's engine,
    {302, 0},        // its knobs,
    {303, 1, 0},     // its workspace
    {304, 1, 0, 4},  // and its shared memory.
    {401, 1},        // A plan's configuration
    {402, 1, 0},     // and its workspace.
    {802, 1, 1},     // The number of a graph's engines.
    {1301, 1, 0},    // An engine's index,
    {1302, 0},       // its knobs,
    {1303, 0},       // its numerical notes
    {1305, 0},       // and its behaviour notes.
};

// cudnnBackendGetAttribute(descriptor, name, type, room, count, elements).
void get_backend_attribute(const Words& arguments, std::size_t) {
  const auto* answer =
      std::ranges::find(kBackendAnswers, arguments.integer(1), &BackendAnswer::attribute);
  if (answer == std::end(kBackendAnswers))
    throw NotModelled{cat("of attribute ", arguments.integer(1))};
  give(reinterpret_cast<Count*>(arguments.words[4]), answer->elements);
  if (!answer->value || arguments.words[3] == 0) return;
  std::copy_n(reinterpret_cast<const char*>(&*answer->value), answer->bytes,
              &arguments.output<char>(5));
}

void give_no_text(const Words& arguments, std::size_t) { arguments.output<char>(0) = '\0'; }

void give_dropout_state(const Words& arguments, std::size_t position) {
  arguments.output<std::size_t>(position) = kKiB;
}

void give_rnn_spaces(const Words& arguments, std::size_t position) {
  give_no_bytes(arguments, position);
  give(reinterpret_cast<std::size_t*>(arguments.words[position + 1]), 0);
}

struct Network {
  int data_type;
  // Of the input, and as many again of the hidden state.
  Count matrices;
  Count directions;
  Count input;
  Count hidden;
  Count projection;
  Count layers;

  // By cudnnDataType_t: float, double, and then types of 16 bits.
  Bytes element() const { return data_type == 0 ? 4 : data_type == 1 ? 8 : 2; }

  // Rows and columns of one matrix of a layer in one direction. The last is the projection.
  std::array<Count, 2> shape(Count layer, Count matrix) const {
    if (matrix == 2 * matrices) return {projection < hidden ? projection : 0, hidden};
    return {hidden, matrix >= matrices   ? projection
                    : layer < directions ? input
                                         : directions * projection};
  }
  // In elements. All of the matrices come first, and then the biases.
  Count matrix_offset(Count layer, Count matrix) const {
    Count offset = 0;
    for (Count i = 0; i < layer * (2 * matrices + 1) + matrix; ++i) {
      const auto [rows, columns] = shape(i / (2 * matrices + 1), i % (2 * matrices + 1));
      offset += rows * columns;
    }
    return offset;
  }
  Count bias_offset(Count layer, Count matrix) const {
    return matrix_offset(layers * directions, 0) + (layer * 2 * matrices + matrix) * hidden;
  }
};

struct Tensor {
  int data_type;
  std::array<Count, 2> shape;
};

// By descriptor. Only those of recurrent networks are kept, until they are destroyed.
struct Descriptors {
  std::map<std::uint64_t, Network> networks;
  std::map<std::uint64_t, Tensor> tensors;
};
Descriptors& descriptors() {
  static auto* const all = new Descriptors;
  return *all;
}

void forget_descriptor(const Words& arguments, std::size_t) {
  descriptors().networks.erase(arguments.words[0]);
  descriptors().tensors.erase(arguments.words[0]);
}

// cudnnSetRNNDescriptor_v8(network, algorithm, cell, biases, direction, input mode, type,
// precision, math, input size, hidden size, projection size, layers, ...).
void set_network(const Words& arguments, std::size_t) {
  constexpr std::array<Count, 4> kMatricesOfCell{1, 1, 4, 3};
  descriptors().networks[arguments.words[0]] = {
      arguments.integer(6),     kMatricesOfCell.at(arguments.integer(2)),
      arguments.integer(4) + 1, arguments.integer(9),
      arguments.integer(10),    arguments.integer(11),
      arguments.integer(12)};
}

void give_weight_space(const Words& arguments, std::size_t) {
  const Network& network = descriptors().networks.at(arguments.words[1]);
  arguments.output<std::size_t>(2) =
      network.bias_offset(network.layers * network.directions, 0) * network.element();
}

// cudnnGetRNNWeightParams(handle, network, layer, size, space, matrix, then a descriptor and an
// address for the matrix and for its bias).
void give_weights(const Words& arguments, std::size_t) {
  const Network& network = descriptors().networks.at(arguments.words[1]);
  const Count layer = arguments.integer(2);
  const Count matrix = arguments.integer(5);
  const auto describe = [&](std::size_t position, std::array<Count, 2> shape, Count offset) {
    descriptors().tensors[arguments.words[position]] = {network.data_type, shape};
    give(reinterpret_cast<Address*>(arguments.words[position + 1]),
         shape[0] > 0 ? arguments.words[4] + offset * network.element() : 0);
  };
  describe(6, network.shape(layer, matrix), network.matrix_offset(layer, matrix));
  describe(8, {matrix < 2 * network.matrices ? network.hidden : 0, 1},
           network.bias_offset(layer, matrix));
}

// cudnnGetTensorNdDescriptor(tensor, room, type, rank, sizes, strides).
void describe_tensor(const Words& arguments, std::size_t) {
  const auto found = descriptors().tensors.find(arguments.words[0]);
  if (found == descriptors().tensors.end() || arguments.integer(1) < 3) throw NotModelled{};
  const auto [rows, columns] = std::array{int(found->second.shape[0]), int(found->second.shape[1])};
  arguments.output<int>(2) = found->second.data_type;
  arguments.output<int>(3) = rows > 0 ? 3 : 0;
  arguments.output<std::array<int, 3>>(4) = {1, rows, columns};
  arguments.output<std::array<int, 3>>(5) = {rows * columns, columns, 1};
}

// clang-format off
constexpr LibraryCall kCudnnCalls[] = {
    {"cudnnBackendCreateDescriptor", give_handle, 1},
    {"cudnnBackendSetAttribute", set_backend_attribute},
    {"cudnnBackendGetAttribute", get_backend_attribute},
    {"cudnnCreate*", give_handle},
    {"cudnnDestroy*", forget_descriptor},
    {"cudnnGetLastErrorString", give_no_text},
    {"cudnnDropoutGet*Size", give_dropout_state, 1},
    {"cudnnGetReduction*Size", give_no_bytes, 4},
    {"cudnnGetBatchNormalizationTrainingExReserveSpaceSize cudnnGetCTCLossWorkspaceSize_v8", give_no_bytes, 5},
    {"cudnnGetConvolution*WorkspaceSize", give_no_bytes, 6},
    {"cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize cudnnGetCTCLossWorkspaceSize", give_no_bytes, 8},
    {"cudnnGetBatchNormalizationBackwardExWorkspaceSize", give_no_bytes, 10},
    {"cudnnSetRNNDescriptor_v8", set_network},
    {"cudnnGetRNNTempSpaceSizes", give_rnn_spaces, 4},
    {"cudnnGetRNNWeightSpaceSize", give_weight_space},
    {"cudnnGetRNNWeightParams", give_weights},
    {"cudnnGetTensorNdDescriptor", describe_tensor},
    {"cudnnSet*Descriptor* cudnnSetConvolution* cudnnRestoreDropoutDescriptor cudnnBackendFinalize "
     "cudnnBackendInitialize cudnn*VersionCheck", accept},
    {"cudnnBackendExecute cudnnConvolution* cudnnBatchNormalization* cudnnPooling* cudnnActivation* "
     "cudnnSoftmax* cudnnLRN* cudnnSpatialTf* cudnnRNNForward cudnnRNNBackward* cudnnCTCLoss* "
     "cudnnDropoutForward cudnnDropoutBackward cudnnAddTensor cudnnOpTensor cudnnReduceTensor "
     "cudnnScaleTensor cudnnSetTensor cudnnTransformTensor", compute},
};
// clang-format on

}  // namespace

std::span<const LibraryCall> cudnn_calls() { return kCudnnCalls; }

}  // namespace gpuprobe::dry
