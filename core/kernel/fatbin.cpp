#include "core/kernel/fatbin.hpp"

namespace gpuprobe {
namespace {

// The magic number, version 1 and a header size of 16.
constexpr std::string_view kSignature("\x50\xED\x55\xBA\x01\x00\x10\x00", 8);
constexpr Offset kContainerHeader = 16;
constexpr std::size_t kMostEntries = 1024;
constexpr std::size_t kMostContainers = 1 << 20;

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t payload_size;
  std::uint32_t compressed_size;
  std::uint32_t options;
  std::uint16_t minor, major;
  std::uint32_t sm;
  std::uint32_t name_offset, name_size;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_size;
};
static_assert(sizeof(EntryHeader) == 64);

enum Kind { kPtx = 1, kCubin = 2, kLto = 8 };
enum Flag { kLz4 = 0x2000, kZstd = 0x8000, kSpecific = 0x100000, kFamily = 0x200000 };

Result<FatbinEntry> entry_of(const EntryHeader& header, Offset payload) {
  const auto set = [&](Flag flag) { return (header.flags & flag) != 0; };
  if (header.sm < 10 || header.sm > 999) return invalid("damaged: an image names no architecture");
  FatbinEntry entry{.target = {.kind = header.kind == kPtx ? ImageKind::kPtx : ImageKind::kCubin,
                               .sm = static_cast<int>(header.sm),
                               .suffix = set(kSpecific) ? 'a'
                                         : set(kFamily) ? 'f'
                                                        : '\0'},
                    .codec = set(kZstd)  ? Codec::kZstd
                             : set(kLz4) ? Codec::kLz4
                                         : Codec::kNone,
                    .offset = payload,
                    .size = header.payload_size,
                    .unpacked_size = header.payload_size,
                    .version = header.major * 10 + header.minor};
  if (entry.codec == Codec::kNone) return entry;
  if (header.compressed_size > entry.size) return ByteSource::truncated("a compressed image");
  entry.size = header.compressed_size;
  entry.unpacked_size = header.unpacked_size;
  return entry;
}

// Adds the number of image headers that it reads to `headers`.
Result<Fatbin> read_container(const ByteSource& source, Offset at, Offset limit, Offset& headers) {
  std::string buffer;
  if (limit - at < kContainerHeader) return ByteSource::truncated("a fatbin header");
  const std::string_view start =
      GPUPROBE_TRY(source.read(at, kContainerHeader, "a fatbin", buffer));
  if (!is_fatbin(start)) return invalid("damaged: no fatbin header at byte ", at);
  at += kContainerHeader;
  if (load<Offset>(start, 8) > limit - at) return ByteSource::truncated("a fatbin");
  Fatbin fatbin{.end = at + load<Offset>(start, 8)};
  for (std::size_t count = 0; at < fatbin.end; ++count, ++headers) {
    if (count == kMostEntries) return too_large("a fatbin has over ", kMostEntries, " images");
    const auto header =
        load<EntryHeader>(GPUPROBE_TRY(source.read(at, sizeof(EntryHeader), "an image", buffer)));
    if (header.header_size < sizeof header || header.header_size > fatbin.end - at ||
        header.payload_size > fatbin.end - at - header.header_size) {
      return ByteSource::truncated("an image");
    }
    at += header.header_size;
    if (header.kind == kPtx || header.kind == kCubin) {
      fatbin.entries.push_back(GPUPROBE_TRY(entry_of(header, at)));
    }
    fatbin.has_lto |= header.kind == kLto;
    at += header.payload_size;
  }
  return fatbin;
}

// Whether a fatbin with a sound first image starts at `at`, and the file ends before it does.
bool is_cut_off(const ByteSource& source, Offset at) {
  constexpr std::uint16_t kEntryVersion = 0x0101;
  std::string buffer;
  const auto start = source.read(at, kContainerHeader + sizeof(EntryHeader), "", buffer);
  if (!start || source.holds(at + kContainerHeader, load<Offset>(*start, 8))) return false;
  const auto first = load<EntryHeader>(*start, kContainerHeader);
  return (first.kind == kPtx || first.kind == kCubin) && first.version == kEntryVersion;
}

// Reads a container at each place that `find` gives within a chunk.
template <class Find>
Result<std::vector<Fatbin>> walk(const ByteSource& source, Offset at, Offset size,
                                 Offset chunk_size, bool strict, Find find) {
  if (!source.holds(at, size)) return ByteSource::truncated("a section");
  const Offset limit = at + size;
  std::vector<Fatbin> fatbins;
  std::string buffer;
  std::string_view chunk;
  Offset chunk_start = at;
  Offset headers = 0;
  for (std::size_t tries = 0; at < limit;) {
    if (at + kSignature.size() > chunk_start + chunk.size()) {
      chunk_start = at;
      chunk = GPUPROBE_TRY(source.read(at, std::min(chunk_size, limit - at), "a section", buffer));
    }
    const std::size_t found = find(chunk.substr(at - chunk_start));
    if (found == std::string_view::npos) {
      if (chunk_start + chunk.size() == limit) break;
      at = chunk_start + chunk.size() - (kSignature.size() - 1);
      continue;
    }
    if (++tries > kMostContainers) return too_large("over ", kMostContainers, " fatbins");
    Result<Fatbin> fatbin = read_container(source, at + found, limit, headers);
    // A search would otherwise go through the same headers from each of many false starts.
    if (headers > size / sizeof(EntryHeader)) return invalid("damaged: its fatbins overlap");
    if (!fatbin && (strict || is_cut_off(source, at + found))) return fatbin.error();
    at = fatbin ? fatbin->end : at + found + 1;
    if (fatbin) fatbins.push_back(*std::move(fatbin));
  }
  return fatbins;
}

}  // namespace

bool is_fatbin(std::string_view start) { return start.starts_with(kSignature); }

Result<std::vector<Fatbin>> read_fatbins(const ByteSource& source, Offset offset, Offset size) {
  return walk(source, offset, size, 512, true,
              [](std::string_view chunk) { return chunk.find_first_not_of('\0'); });
}

Result<std::vector<Fatbin>> find_fatbins(const ByteSource& source, Offset offset, Offset size) {
  return walk(source, offset, size, 128 * 1024, false, [](std::string_view chunk) {
    // The search is for a rare byte of the signature, which is quick.
    const std::size_t found = chunk.find(kSignature.substr(1), 1);
    return found == std::string_view::npos ? found : found - 1;
  });
}

}  // namespace gpuprobe
