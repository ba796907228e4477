#include "cli/json.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/encoder.h"
#include "core/tensor/number.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/wrappers.pb.h"
#include "utf8_validity.h"

namespace tilecast::cli {
namespace {

// JSON has no numbers that are not finite, so those are strings, as in protobuf's JSON.
std::string FormatJsonReal(Element element, const std::byte* data) {
  std::string text = FormatElement(element, data);
  if (text == "nan") return R"("NaN")";
  if (text == "inf") return R"("Infinity")";
  if (text == "-inf") return R"("-Infinity")";
  // Parsers that distinguish integers from floats would drop the sign of "-0".
  if (IsFloat(element) && text.find_first_of(".e") == std::string::npos) text += ".0";
  return text;
}

std::string FormatJsonElement(Element element, const std::byte* data) {
  if (element == Element::kString) return FormatJsonString(AsStrings(data, 1).front());
  if (!IsComplex(element)) return FormatJsonReal(element, data);
  const Element part = GetRealElement(element);
  return absl::StrCat("[", FormatJsonReal(part, data), ", ",
                      FormatJsonReal(part, data + GetElementSize(part)), "]");
}

class JsonListEncoder : public Encoder {
 public:
  JsonListEncoder(TensorType type, WriteCallback write)
      : type_(std::move(type)), write_(std::move(write)), index_(type_.shape.size()) {}

  void Add(const std::byte* data, int64_t count) override {
    std::string text;
    for (int64_t i = 0; i < count; ++i) {
      text.append(started_ ? ", " : "").append(closed_list_count_, '[');
      text += FormatJsonElement(type_.dtype->element, data + i * type_.dtype->size());
      started_ = true;
      closed_list_count_ = 0;
      for (size_t d = index_.size(); d-- > 0; ++closed_list_count_) {
        if (++index_[d] < type_.shape[d]) break;
        index_[d] = 0;
      }
      text.append(closed_list_count_, ']');
    }
    write_(text);
  }

  absl::Status Finish() override {
    if (type_.count == 0) write_("[]");
    return absl::OkStatus();
  }

 private:
  TensorType type_;
  WriteCallback write_;
  Shape index_;                               // Of the next element.
  size_t closed_list_count_ = index_.size();  // How many lists the next element must open.
  bool started_ = false;
};

}  // namespace

std::string FormatJsonString(std::string_view text) {
  google::protobuf::StringValue value;
  value.set_value(text);
  std::string json;
  if (utf8_range::IsStructurallyValid(text) &&
      google::protobuf::json::MessageToJsonString(value, &json).ok()) {
    return json;
  }
  return absl::StrCat(R"({"b64": ")", absl::Base64Escape(text), R"("})");
}

std::string FormatJsonDims(Dims dims) { return absl::StrCat("[", absl::StrJoin(dims, ", "), "]"); }

std::string FormatJsonTypeMembers(const TensorType& type) {
  return absl::StrCat(R"("dtype": ")", type.dtype->name, R"(", "shape": )",
                      FormatJsonDims(type.shape));
}

EncoderResult MakeJsonListEncoder(const TensorType& type, WriteCallback write) {
  return std::make_unique<JsonListEncoder>(type, std::move(write));
}

}  // namespace tilecast::cli
