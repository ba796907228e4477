#include "server/call/parse_memory.h"

#include <algorithm>
#include <array>

#include "absl/base/no_destructor.h"
#include "absl/container/node_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "google/protobuf/io/coded_stream.h"

namespace tilecast {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// An array grows by doubling, and an arena does not reuse the old allocations.
constexpr int64_t kArrayGrowth = 3;
constexpr int64_t kScalarCost = kArrayGrowth * 16;  // An entry among the unknown fields, at worst.
constexpr int64_t kStringCost = 2 * kScalarCost;

enum WireType : uint8_t { kVarint, kFixed64, kLengthDelimited, kGroupStart, kGroupEnd, kFixed32 };

// The scanner's view of a message type, cached because descriptor lookups are slow.
struct Layout {
  struct Field {
    const Layout* message = nullptr;
    int64_t cost_per_byte = 0;  // These two are for packed arrays.
    int64_t cost_per_varint = 0;
  };

  int64_t object_cost = 0;
  // Indexed by field number, which is below 32 in every request. Index 0 is for unknown fields.
  std::array<Field, 32> fields;
};

using Layouts = absl::node_hash_map<const Descriptor*, Layout>;

const Layout& AddLayout(const Descriptor& type, Layouts& layouts) {
  const auto [entry, is_new] = layouts.try_emplace(&type);
  Layout& layout = entry->second;
  if (!is_new) return layout;
  layout.object_cost = 64 + 20 * int64_t{type.field_count()};
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& descriptor = *type.field(i);
    Layout::Field& field = layout.fields.at(descriptor.number());
    if (descriptor.message_type()) field.message = &AddLayout(*descriptor.message_type(), layouts);
    if (!descriptor.is_packable()) continue;
    switch (descriptor.cpp_type()) {
      case FieldDescriptor::CPPTYPE_FLOAT:
      case FieldDescriptor::CPPTYPE_DOUBLE:
      case FieldDescriptor::CPPTYPE_BOOL: field.cost_per_byte = kArrayGrowth; break;
      case FieldDescriptor::CPPTYPE_INT32:
      case FieldDescriptor::CPPTYPE_UINT32: field.cost_per_varint = kArrayGrowth * 4; break;
      default: field.cost_per_varint = kArrayGrowth * 8;
    }
  }
  return layout;
}

const Layout& GetLayout(const Descriptor& type) {
  static absl::NoDestructor<absl::Mutex> mutex;
  static absl::NoDestructor<Layouts> layouts;
  const absl::MutexLock lock(*mutex);
  return AddLayout(type, *layouts);
}

// Sums the allocations of a parse. No request schema is recursive, so the depth is bounded.
class WireScanner {
 public:
  explicit WireScanner(google::protobuf::io::ZeroCopyInputStream& wire) : input_(&wire) {}

  int64_t cost() const { return cost_; }

  // Each of these returns false if the bytes are malformed. `end` is a position in the input.
  bool ScanMessage(const Layout& layout, int end) {
    cost_ += layout.object_cost;
    while (input_.CurrentPosition() < end) {
      const uint32_t tag = input_.ReadTagNoLastTag();
      const uint32_t number = tag >> 3 < layout.fields.size() ? tag >> 3 : 0;
      if (tag == 0 || !ScanField(layout.fields[number], tag & 7, end)) return false;
    }
    return true;
  }

 private:
  bool ScanField(const Layout::Field& field, uint32_t wire_type, int end) {
    if (wire_type == kLengthDelimited) {
      int size = 0;
      if (!input_.ReadVarintSizeAsInt(&size) || size > end - input_.CurrentPosition()) return false;
      if (field.message) return ScanMessage(*field.message, input_.CurrentPosition() + size);
      cost_ += kStringCost + field.cost_per_byte * size;  // A string's copy is in the base cost.
      return field.cost_per_varint > 0 ? ScanVarints(size, field.cost_per_varint)
                                       : input_.Skip(size);
    }
    cost_ += kScalarCost;  // Even a known field is kept as unknown if its wire type is wrong.
    uint64_t unused = 0;
    switch (wire_type) {
      case kVarint: return input_.ReadVarint64(&unused);
      case kFixed64: return input_.Skip(8);
      case kFixed32: return input_.Skip(4);
      default:  // A group, which no request schema has: assume the maximum for the remaining input.
        cost_ += kMaxParseExpansion * std::max(0, end - input_.CurrentPosition());
        return input_.Skip(end - input_.CurrentPosition());
    }
  }

  bool ScanVarints(int size, int64_t cost_per_varint) {
    for (int available = 0; size > 0; size -= available) {
      const void* data = nullptr;
      if (!input_.GetDirectBufferPointer(&data, &available)) return false;
      available = std::min(available, size);
      const auto* bytes = static_cast<const uint8_t*>(data);
      const auto is_last_varint_byte = [](uint8_t byte) { return byte < 0x80; };
      cost_ += cost_per_varint * std::count_if(bytes, bytes + available, is_last_varint_byte);
      if (!input_.Skip(available)) return false;
    }
    return true;
  }

  google::protobuf::io::CodedInputStream input_;
  int64_t cost_ = 0;
};

}  // namespace

std::optional<int64_t> EstimateParseMemory(google::protobuf::io::ZeroCopyInputStream& wire,
                                           int size, const Descriptor& type) {
  WireScanner scanner(wire);
  if (!scanner.ScanMessage(GetLayout(type), size)) return std::nullopt;
  // The bytes themselves, and one copy of any that are strings.
  return 2 * int64_t{size} + scanner.cost();
}

}  // namespace tilecast
