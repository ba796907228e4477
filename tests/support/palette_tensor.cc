#include "tests/support/palette_tensor.h"

#include <algorithm>
#include <array>

#include "core/codec/typed_fields.h"
#include "google/protobuf/io/coded_stream.h"

namespace tilecast::test {
namespace {

std::string MakeRandomValue(const Dtype& dtype, int entry, Random& random) {
  if (dtype.is_string())
    return random.Bytes(entry < 6 ? random.Between(0, 9) : random.Of({3, 300}));
  const Element element = dtype.element;
  if (entry >= 6 &&
      (GetElementInfo(element).integer_bits == 0 || GetElementInfo(element).integer_bits >= 8)) {
    return random.Bytes(dtype.size());
  }
  const model::Value small = static_cast<model::Real>(random.Between(0, 24)) / 4;
  return model::EncodeValue(element, model::Cast({Element::kDouble, element}, small).value_or(0));
}

// As gRPC delivers it: in pieces that split elements.
absl::Cord SplitIntoFragments(std::string_view bytes, Random& random) {
  absl::Cord cord;
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, random.Between(513, 70'000));
    cord.Append(absl::Cord(std::string(piece)));
    bytes.remove_prefix(piece.size());
  }
  return cord;
}

}  // namespace

PaletteTensor PaletteTensor::Make(Random& random, int64_t max_count) {
  const std::span<const Dtype> dtypes = GetAllDtypes();
  PaletteTensor tensor{random.OneIn(8) ? LookUpDtype(tensorflow::DT_STRING).value()
                                       : &random.From(dtypes)};
  for (int entry = 0; entry < kSize; ++entry) {
    tensor.palette.push_back(MakeRandomValue(*tensor.dtype, entry, random));
  }
  for (int64_t rank = random.Of({0, 1, 2, 2, 2, 3, 3, 4, 5}); rank > 0; --rank) {
    const int64_t max_size = max_count / std::max<int64_t>(1, GetElementCount(tensor.shape));
    const int64_t size =
        random.OneIn(30)
            ? 0
            : random.Of({1, 2, 3, 4, 7, 24, random.Between(1, max_size), max_size / 4 + 1});
    tensor.shape.insert(tensor.shape.begin() + random.Between(0, std::ssize(tensor.shape)),
                        std::min(size, max_size));
  }
  tensor.picks.resize(GetElementCount(tensor.shape));
  for (uint32_t& pick : tensor.picks) pick = random.Between(0, 5);
  const int64_t count = std::ssize(tensor.picks);
  for (int64_t rare = count == 0 ? 0 : random.Of({0, 0, 1, 2, 30}); rare > 0; --rare) {
    tensor.picks[random.Between(0, count - 1)] = random.Between(6, 7);
  }
  return tensor;
}

model::Value PaletteTensor::GetValue(uint32_t pick) const {
  return model::DecodeValue(dtype->element, palette[pick].data());
}

std::vector<model::Real> PaletteTensor::ListRealValues() const {
  std::vector<model::Real> values;
  values.reserve(palette.size());
  for (uint32_t pick = 0; pick < palette.size(); ++pick) values.push_back(GetValue(pick).real());
  return values;
}

tensorflow::TensorProto PaletteTensor::Encode(int64_t begin, int64_t end, const Shape& as_shape,
                                              Random& random) const {
  tensorflow::TensorProto tensor;
  tensor.set_dtype(dtype->id);
  WriteShape(as_shape, *tensor.mutable_tensor_shape());
  const bool typed = random.OneIn(2) || end - begin < GetElementCount(as_shape);
  std::string lengths;
  std::string bytes;
  for (int64_t i = begin; i < end; ++i) {
    const std::string& value = palette[picks[i]];
    bytes += value;
    if (!dtype->is_string()) continue;
    if (typed) tensor.add_string_val(value);
    std::array<uint8_t, 10> varint{};
    lengths.append(varint.data(), google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(
                                      value.size(), varint.data()));
  }
  if (!typed) {
    tensor.set_tensor_content(SplitIntoFragments(lengths + bytes, random));
  } else if (!dtype->is_string()) {
    SetTypedValues(*dtype, reinterpret_cast<const std::byte*>(bytes.data()), end - begin, tensor);
  }
  return tensor;
}

}  // namespace tilecast::test
