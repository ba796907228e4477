#include "core/codec/tensor_proto_reader.h"

#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "core/codec/typed_fields.h"
#include "gtest/gtest.h"
#include "tests/support/matchers.h"
#include "tests/support/protos.h"

namespace tilecast::test {
namespace {

using enum tensorflow::DataType;

absl::StatusOr<std::string> ReadAllBytes(const tensorflow::TensorProto& tensor) {
  ABSL_ASSIGN_OR_RETURN(const TensorProtoReader reader, TensorProtoReader::Open(tensor));
  std::string bytes(reader.type().bytes(), '\0');
  ABSL_RETURN_IF_ERROR(
      reader.CopyTo(0, reader.type().count, reinterpret_cast<std::byte*>(bytes.data())));
  return bytes;
}

TEST(TensorProtoReader, ReadsAndWritesEveryTypedField) {
  struct Case {
    tensorflow::DataType dtype;
    std::string values;
    std::string bytes;
  };
  for (const auto& [dtype, values, bytes] : std::vector<Case>{
           {DT_FLOAT, "float_val: [1.5, -2]", PackValues<float>({1.5, -2})},
           {DT_DOUBLE, "double_val: [0.1, 3]", PackValues<double>({0.1, 3})},
           {DT_INT4, "int_val: [-8, 7]", "\x08\x07"},
           {DT_UINT4, "int_val: [15, 1]", "\x0f\x01"},
           {DT_INT8, "int_val: [-128, 127]", "\x80\x7f"},
           {DT_QUINT8, "int_val: [255, 1]", "\xff\x01"},
           {DT_INT16, "int_val: [-32768, 5]", PackValues<int16_t>({-32768, 5})},
           {DT_UINT16, "int_val: [65535, 5]", PackValues<uint16_t>({65535, 5})},
           {DT_QINT32, "int_val: [-7, 5]", PackValues<int32_t>({-7, 5})},
           {DT_UINT32, "uint32_val: [4294967295, 5]", PackValues<uint32_t>({~0U, 5})},
           {DT_INT64, "int64_val: [-7, 5]", PackValues<int64_t>({-7, 5})},
           {DT_UINT64, "uint64_val: [7, 5]", PackValues<uint64_t>({7, 5})},
           {DT_BOOL, "bool_val: [true, false]", PackValues<uint8_t>({1, 0})},
           {DT_HALF, "half_val: [15360, 65535]", PackValues<uint16_t>({15360, 65535})},
           {DT_BFLOAT16, "half_val: [16256, 1]", PackValues<uint16_t>({16256, 1})},
           {DT_COMPLEX64, "scomplex_val: [1, 2, 3, 4]", PackValues<float>({1, 2, 3, 4})},
           {DT_COMPLEX128, "dcomplex_val: [1, 2, 3, 4]", PackValues<double>({1, 2, 3, 4})},
           {DT_FLOAT8_E5M2, "float8_val: 'ab'", "ab"},
       }) {
    SCOPED_TRACE(values);
    const tensorflow::TensorProto tensor = Tensor(dtype, {2}, values);
    EXPECT_EQ(ReadAllBytes(tensor).value(), bytes);
    const std::string last = bytes.substr(bytes.size() / 2);
    EXPECT_EQ(ReadAllBytes(Tensor(dtype, {2, 2}, values)).value(), absl::StrCat(bytes, last, last));

    tensorflow::TensorProto written = Tensor(dtype, {2});
    SetTypedValues(*LookUpDtype(dtype).value(), reinterpret_cast<const std::byte*>(bytes.data()), 2,
                   written);
    EXPECT_EQ(written.SerializeAsString(), tensor.SerializeAsString());
  }
}

TEST(TensorProtoReader, PrefersTensorContent) {
  EXPECT_EQ(ReadAllBytes(Tensor(DT_UINT8, {2}, "tensor_content: 'ab' int_val: [1, 2, 3]")).value(),
            "ab");
}

TEST(TensorProtoReader, TreatsMissingShapeAsScalar) {
  EXPECT_EQ(ReadAllBytes(Parse<tensorflow::TensorProto>("dtype: DT_UINT8 int_val: 97")).value(),
            "a");
}

TEST(TensorProtoReader, ClearsTheHighNibble) {
  EXPECT_EQ(ReadAllBytes(Tensor(DT_INT4, {2}, R"(tensor_content: '\xff\x71')")).value(),
            "\x0f\x01");
}

TEST(TensorProtoReader, ReadsStringsFromTensorContent) {
  const auto tensor = Tensor(DT_STRING, {3}, R"(tensor_content: '\002\000\001abc')");
  const TensorProtoReader reader = TensorProtoReader::Open(tensor).value();
  std::vector<std::string_view> strings(3);
  ASSERT_THAT(reader.CopyTo(0, 3, reinterpret_cast<std::byte*>(strings.data())), Succeeds());
  EXPECT_THAT(strings, testing::ElementsAre("ab", "", "c"));
}

TEST(TensorProtoReader, ReportsCauseOfMalformedTensor) {
  constexpr int64_t kHuge = int64_t{1} << 62;
  for (const auto& [tensor, cause] : std::vector<std::pair<tensorflow::TensorProto, std::string>>{
           {Tensor(DT_INVALID, {}), "dtype is not set"},
           {Tensor(DT_FLOAT, {2}), "one value fills a tensor"},
           {Tensor(DT_FLOAT, {1}, "float_val: [1, 2]"), "2 values, more than the 1"},
           {Tensor(DT_FLOAT, {0}, "float_val: 1"), "more than the 0"},
           {Tensor(DT_FLOAT, {1}, "double_val: 1"), "in double_val, but belong in float_val"},
           {Tensor(DT_FLOAT, {2}, "tensor_content: 'abcd'"), "has 4 bytes, but must have 8"},
           {Tensor(DT_UINT8, {2}, "int_val: [1, 256]"), "int_val[1] is 256"},
           {Tensor(DT_INT4, {9}, "int_val: [8]"), "from -8 to 7"},
           {Tensor(DT_HALF, {1}, "half_val: -1"), "from 0 to 65535"},
           {Tensor(DT_COMPLEX64, {2}, "scomplex_val: [1, 2, 3]"), "pairs"},
           {Tensor(DT_BOOL, {2}, R"(tensor_content: '\001\002')"), "byte 1 of tensor_content is 2"},
           {Tensor(DT_STRING, {2}, R"(tensor_content: '\001\002ab')"), "does not hold 2 strings"},
           {Tensor(DT_STRING, {1}, R"(tensor_content: '\001ab')"), "does not hold"},
           {Tensor(DT_FLOAT, {-1}), "dimension below 0"},
           {Tensor(DT_FLOAT, {}, "tensor_shape { unknown_rank: true }"), "unknown_rank"},
           {Tensor(DT_FLOAT, Shape(255, 1), "float_val: 1"), "rank 255"},
           {Tensor(DT_UINT8, {kHuge, 2}, "int_val: 1"), "overflows int64"},
           {Tensor(DT_FLOAT, {kHuge}, "float_val: 1"), "overflows int64"},
       }) {
    EXPECT_THAT(ReadAllBytes(tensor), Fails(kInvalidArgument, cause));
  }
}

TEST(TensorProtoReader, ReturnsUnimplementedForUnsupportedDtypes) {
  for (const int dtype :
       {int{DT_RESOURCE}, int{DT_VARIANT}, int{DT_FLOAT_REF}, int{DT_INT2}, 77, -1}) {
    EXPECT_THAT(ReadAllBytes(Tensor(static_cast<tensorflow::DataType>(dtype), {})),
                Fails(kUnimplemented, "is not supported"));
  }
}

}  // namespace
}  // namespace tilecast::test
