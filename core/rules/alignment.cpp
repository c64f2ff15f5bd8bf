#include "core/rules/alignment.hpp"

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "core/rules/element_type.hpp"

namespace gpuprobe {
namespace {

// Alignments are powers of two, so a value's low bits decide, whatever its sign.
void require(std::int64_t value, Bytes alignment, Finding finding, Judgement& judgement) {
  const auto past = static_cast<Bytes>(static_cast<std::uint64_t>(value) %
                                       static_cast<std::uint64_t>(std::max<Bytes>(1, alignment)));
  if (past == 0) return;
  finding.message += cat(" is ", counted(past, "byte"), " past a multiple of ", alignment);
  // `requested` is the alignment that the value has, and `limit` is the one that it needs.
  finding.requested = past & -past;
  finding.limit = alignment;
  finding.unit = "bytes of alignment";
  judgement.refuse(Stage::kAccepted, std::move(finding));
}

void check_elements(const Pointer& pointer, const std::string& name, Judgement& judgement) {
  const Result<ArrayShape> element = element_of(pointer.type);
  if (!element) return judgement.doubt(cat("alignment of ", name, ": ", element.error().message));
  const auto alignment = static_cast<Bytes>(element->alignment);
  const std::string why = cat("the kernel faults with \"misaligned address\" at its first ",
                              pointer.type, " that is not aligned");
  require(pointer.address, alignment,
          {.code = code_text(FindingCode::kPointerMisaligned),
           .message = name,
           .fix = cat("round its offset up to a multiple of ", alignment,
                      " bytes, or read it as a narrower type"),
           .why = why},
          judgement);
  require(pointer.pitch.value_or(0), alignment,
          {.code = code_text(FindingCode::kPitchMisaligned),
           .message = cat("the pitch of ", name),
           .fix = cat("pad rows to ", round_up(pointer.pitch.value_or(0), alignment),
                      " bytes, or use cudaMallocPitch"),
           .why = why},
          judgement);
}

void check_texture(const Profile& gpu, const Pointer& pointer, const std::string& name,
                   Judgement& judgement) {
  const char* why = "cudaCreateTextureObject refuses it, and the kernel gets no texture";
  if (!gpu.texture_alignment) judgement.doubt("texture alignment: the GPU's is unknown");
  require(
      pointer.address, gpu.texture_alignment.value_or(1),
      {.code = code_text(FindingCode::kTextureMisaligned),
       .message = cat("the texture at ", name),
       .fix = "start the texture at an address from cudaMalloc, and add the offset when fetching",
       .why = why},
      judgement);
  if (!pointer.pitch) return;
  // cudaMallocPitch pads rows to the texture alignment, so that is always enough.
  if (!gpu.texture_pitch_alignment && *pointer.pitch % gpu.texture_alignment.value_or(512) != 0) {
    judgement.doubt("texture pitch: the GPU's alignment is unknown");
  }
  require(*pointer.pitch, gpu.texture_pitch_alignment.value_or(1),
          {.code = code_text(FindingCode::kTexturePitchMisaligned),
           .message = cat("the texture's pitch at ", name),
           .fix = "allocate it with cudaMallocPitch",
           .why = why},
          judgement);
}

// Returns whether the kernel's code requires any alignment of this pointer.
bool check_needs(const Kernel& kernel, const Pointer& pointer, const std::string& name,
                 Judgement& judgement) {
  bool known = false;
  for (const PointerNeed& need : kernel.pointers) {
    if (need.parameter != pointer.parameter) continue;
    known = true;
    const auto accessed = static_cast<std::uint64_t>(pointer.address) + need.offset;
    require(static_cast<std::int64_t>(accessed), need.alignment,
            {.code = code_text(FindingCode::kAccessMisaligned),
             .message = need.offset == 0 ? name : cat(name, " + ", need.offset),
             .fix = "pass an aligned pointer, or give the kernel a path with narrower accesses",
             .why = cat("the kernel accesses parameter ", need.parameter, " in units of ",
                        need.alignment, " bytes")},
            judgement);
  }
  return known;
}

Result<> read_option(std::string_view option, Pointer& pointer) {
  const std::size_t mark = std::min(option.find('='), option.size());
  const std::string_view value = option.substr(std::min(mark + 1, option.size()));
  if (option == "texture") {
    pointer.texture = true;
  } else if (option.substr(0, mark) == "pitch") {
    pointer.pitch = GPUPROBE_TRY(at("pitch", parse_size(value)));
  } else if (option.substr(0, mark) == "parameter") {
    pointer.parameter = GPUPROBE_TRY(at("parameter", parse_count(value)));
  } else {
    return invalid(quoted(option), " is not pitch=BYTES, texture or parameter=INDEX");
  }
  return {};
}

}  // namespace

void check_alignment(const Subject& subject, Judgement& judgement) {
  for (const Pointer& pointer : subject.launch.pointers) {
    const std::string name = pointer.name.empty()
                                 ? cat("pointer ", &pointer - subject.launch.pointers.data() + 1)
                                 : quoted(pointer.name);
    if (pointer.pitch.value_or(0) < 0) {
      judgement.doubt(cat("alignment of ", name, ": its pitch is negative"));
      continue;
    }
    const bool known = check_needs(subject.kernel, pointer, name, judgement);
    if (!pointer.type.empty()) {
      check_elements(pointer, name, judgement);
    } else if (!known && !pointer.texture) {
      judgement.doubt(cat("alignment of ", name, ": its element type is unknown"));
    }
    if (pointer.texture) check_texture(subject.gpu, pointer, name, judgement);
  }
}

Result<Pointer> parse_pointer(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  const std::vector<std::string_view> place = split(parts[0], '@');
  if (place.size() != 2) {
    return invalid(quoted(text), " is not [NAME=]TYPE@ADDRESS, such as float4@0x7f0000000010");
  }
  const std::size_t mark = place[0].find('=');
  const Count address = GPUPROBE_TRY(at("address", parse_size(place[1])));
  Pointer pointer{.name = std::string(mark == text.npos ? "" : trim(place[0].substr(0, mark))),
                  .address = address,
                  .type = std::string(trim(place[0].substr(mark + 1)))};
  if (!pointer.type.empty()) GPUPROBE_TRY(element_of(pointer.type));
  for (const std::string_view option : std::span(parts).subspan(1)) {
    GPUPROBE_TRY(read_option(trim(option), pointer));
  }
  return pointer;
}

}  // namespace gpuprobe
