#include "core/codec/tensor_proto_reader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/codec/typed_fields.h"
#include "core/tensor/number.h"

namespace tilecast {
namespace {

using Visitor = TensorProtoReader::Visitor;

// Elements that must be rewritten pass through a block on the stack.
constexpr int64_t kBlockBytes = 8192;
struct alignas(kMaxElementSize) Block : std::array<std::byte, kBlockBytes> {};

void VisitRepeated(const std::byte* value, int64_t size, int64_t count, Visitor visit) {
  Block block;
  const int64_t elements_per_block = std::min(count, kBlockBytes / size);
  std::copy_n(value, size, block.data());
  for (int64_t filled = size; filled < elements_per_block * size; filled *= 2) {
    std::copy_n(block.data(), std::min(filled, elements_per_block * size - filled),
                block.data() + filled);
  }
  for (; count > 0; count -= elements_per_block)
    visit(block.data(), std::min(count, elements_per_block));
}

void VisitLowNibbles(const std::byte* data, int64_t count, Visitor visit) {
  Block block;
  for (int64_t done = 0; done < count; done += kBlockBytes) {
    const int64_t n = std::min(count - done, kBlockBytes);
    std::transform(data + done, data + done + n, block.data(),
                   [](std::byte b) { return b & std::byte{0x0f}; });
    visit(block.data(), n);
  }
}

// The first of `values` outside [lowest, highest], or their end. Searches only after a vectorizable
// min/max pass has found one.
template <class T>
const T* FindFirstOutOfRange(const T* values, int64_t count, T lowest, T highest) {
  T min = lowest;
  T max = highest;
  for (int64_t i = 0; i < count; ++i) {
    min = std::min(min, values[i]);
    max = std::max(max, values[i]);
  }
  if (min == lowest && max == highest) return values + count;
  return std::find_if(values, values + count, [&](T v) { return v < lowest || v > highest; });
}

template <class T>
void NarrowValues(const int32_t* values, int64_t count, int32_t mask, std::byte* out) {
  for (int64_t i = 0; i < count; ++i) {
    const auto narrow = static_cast<T>(values[i] & mask);
    std::memcpy(out + i * int64_t{sizeof(T)}, &narrow, sizeof(T));
  }
}

}  // namespace

absl::StatusOr<TensorType> ReadTensorType(const tensorflow::TensorProto& tensor) {
  ABSL_ASSIGN_OR_RETURN(const Dtype* dtype, LookUpDtype(tensor.dtype()));
  ABSL_ASSIGN_OR_RETURN(Shape shape, ReadShape(tensor.tensor_shape()));
  return TensorType::Of(*dtype, std::move(shape));
}

tensorflow::TensorProto MakeTensorHeader(const Dtype& dtype, Dims shape) {
  tensorflow::TensorProto header;
  header.set_dtype(dtype.id);
  WriteShape(shape, *header.mutable_tensor_shape());
  return header;
}

bool HasValues(const tensorflow::TensorProto& tensor) {
  return !tensor.tensor_content().empty() || FindTypedField(tensor).has_value();
}

TensorProtoReader::TensorProtoReader(const tensorflow::TensorProto& tensor, TensorType type)
    : TensorReader(std::move(type)), tensor_(&tensor), stored_count_(this->type().count) {}

absl::StatusOr<TensorProtoReader> TensorProtoReader::Open(const tensorflow::TensorProto& tensor) {
  ABSL_ASSIGN_OR_RETURN(TensorType type, ReadTensorType(tensor));
  TensorProtoReader reader(tensor, std::move(type));
  ABSL_RETURN_IF_ERROR(reader.CountValues());
  return reader;
}

absl::Status TensorProtoReader::CountValues() {
  const Dtype& dtype = *type().dtype;
  const auto make_error = [&](const auto&... cause) {
    return absl::InvalidArgumentError(
        absl::StrCat(dtype.name, " tensor of shape ", FormatDims(type().shape), ": ", cause...));
  };

  if (const absl::Cord& content = tensor_->tensor_content(); !content.empty()) {
    if (dtype.is_string()) {
      ABSL_ASSIGN_OR_RETURN(string_content_, StringContent::Parse(content, type().count));
    } else if (std::cmp_not_equal(content.size(), type().bytes())) {
      return make_error("tensor_content has ", content.size(), " bytes, but must have ",
                        type().bytes());
    }
    return absl::OkStatus();
  }

  const int64_t entries = GetTypedValues(*tensor_, dtype.field).entries;
  const int64_t entries_per_value = IsComplex(dtype.element) ? 2 : 1;
  stored_count_ = entries / entries_per_value;
  if (entries % entries_per_value != 0) {
    return make_error(GetFieldName(dtype.field), " has ", entries,
                      " numbers, but must have pairs of real and imaginary part");
  }
  if (stored_count_ > type().count) {
    return make_error(GetFieldName(dtype.field), " has ", stored_count_, " values, more than the ",
                      type().count, " that the shape has");
  }
  if (stored_count_ > 0) return absl::OkStatus();
  if (const std::optional<TypedField> other_field = FindTypedField(*tensor_)) {
    return make_error("the values are in ", GetFieldName(*other_field), ", but belong in ",
                      GetFieldName(dtype.field));
  }
  if (type().count == 0) return absl::OkStatus();
  return make_error("no values; set tensor_content or ", GetFieldName(dtype.field),
                    ", where one value fills a tensor");
}

absl::Status TensorProtoReader::Read(int64_t begin, int64_t count, Visitor visit) const {
  const int64_t stored_in_range = std::clamp<int64_t>(stored_count_ - begin, 0, count);
  if (stored_in_range > 0) ABSL_RETURN_IF_ERROR(ReadStored(begin, stored_in_range, visit));
  if (stored_in_range == count) return absl::OkStatus();
  return ReadStored(stored_count_ - 1, 1, [&](const std::byte* last, int64_t /*one*/) {
    VisitRepeated(last, type().dtype->size(), count - stored_in_range, visit);
  });
}

absl::Status TensorProtoReader::ReadStored(int64_t begin, int64_t count, Visitor visit) const {
  const Dtype& dtype = *type().dtype;
  if (dtype.is_string()) {
    ReadStrings(begin, count, visit);
    return absl::OkStatus();
  }
  if (!tensor_->tensor_content().empty()) return ReadContent(begin, count, visit);

  const void* values = GetTypedValues(*tensor_, dtype.field).data;
  if (dtype.field == TypedField::kHalf || (dtype.field == TypedField::kInt && dtype.size() < 4)) {
    return ReadWidened(static_cast<const int32_t*>(values), begin, count, visit);
  }
  visit(static_cast<const std::byte*>(values) + begin * dtype.size(), count);
  return absl::OkStatus();
}

absl::Status TensorProtoReader::ReadContent(int64_t begin, int64_t count, Visitor visit) const {
  const Element element = type().dtype->element;
  const int64_t size = GetElementSize(element);
  absl::Cord::CharIterator next = tensor_->tensor_content().char_begin();
  absl::Cord::Advance(&next, static_cast<size_t>(begin * size));

  for (int64_t done = 0; done < count;) {
    const std::string_view piece = absl::Cord::ChunkRemaining(next);
    const auto* data = reinterpret_cast<const std::byte*>(piece.data());
    const int64_t complete_count = std::min(count - done, std::ssize(piece) / size);
    if (complete_count == 0) {  // An element can span two Cord chunks.
      std::array<char, kMaxElementSize> joined{};
      for (char& byte : std::span(joined).first(static_cast<size_t>(size))) byte = *next++;
      visit(reinterpret_cast<const std::byte*>(joined.data()), 1);
      ++done;
      continue;
    }
    if (element == Element::kBool) {
      const auto* bytes = reinterpret_cast<const uint8_t*>(data);
      if (const auto* invalid = FindFirstOutOfRange<uint8_t>(bytes, complete_count, 0, 1);
          invalid != bytes + complete_count) {
        return absl::InvalidArgumentError(absl::StrCat("byte ", begin + done + (invalid - bytes),
                                                       " of tensor_content is ", int{*invalid},
                                                       ", but a bool must be 0 or 1"));
      }
    }
    if (GetElementInfo(element).integer_bits == 4) {
      VisitLowNibbles(data, complete_count, visit);
    } else {
      visit(data, complete_count);
    }
    absl::Cord::Advance(&next, static_cast<size_t>(complete_count * size));
    done += complete_count;
  }
  return absl::OkStatus();
}

void TensorProtoReader::ReadStrings(int64_t begin, int64_t count, Visitor visit) const {
  std::array<std::string_view, kBlockBytes / sizeof(std::string_view)> block;
  for (const int64_t end = begin + count; begin < end; begin += std::ssize(block)) {
    const int64_t n = std::min(end - begin, std::ssize(block));
    if (string_content_) {
      string_content_->Read(begin, std::span(block).first(static_cast<size_t>(n)));
    } else {
      std::copy_n(tensor_->string_val().begin() + static_cast<int>(begin), n, block.begin());
    }
    visit(reinterpret_cast<const std::byte*>(block.data()), n);
  }
}

absl::Status TensorProtoReader::ReadWidened(const int32_t* values, int64_t begin, int64_t count,
                                            Visitor visit) const {
  const Dtype& dtype = *type().dtype;
  const Element integer = dtype.field == TypedField::kHalf ? Element::kUint16 : dtype.element;
  const auto lowest = static_cast<int32_t>(GetMinValue(integer));
  const auto highest = static_cast<int32_t>(GetMaxValue(integer));
  const auto narrow = dtype.size() == 1 ? NarrowValues<uint8_t> : NarrowValues<uint16_t>;
  const int64_t elements_per_block = kBlockBytes / dtype.size();

  Block block;
  for (const int64_t end = begin + count; begin < end; begin += elements_per_block) {
    const int64_t n = std::min(end - begin, elements_per_block);
    const int32_t* run = values + begin;
    if (const int32_t* invalid = FindFirstOutOfRange(run, n, lowest, highest); invalid != run + n) {
      return absl::InvalidArgumentError(
          absl::StrCat(GetFieldName(dtype.field), "[", invalid - values, "] is ", *invalid,
                       ", but for ", dtype.name, " must be from ", lowest, " to ", highest));
    }
    narrow(run, n, highest - lowest, block.data());
    visit(block.data(), n);
  }
  return absl::OkStatus();
}

}  // namespace tilecast
