// Prints a tensor in NumPy's layout, keeping only the elements that it shows. Unlike NumPy, it
// prints each float with enough digits to round-trip.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cli/encoder.h"
#include "core/base/text.h"
#include "core/tensor/number.h"
#include "utf8_validity.h"

namespace tilecast::cli {
namespace {

// NumPy's defaults.
constexpr int64_t kSummaryThreshold = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr size_t kLineWidth = 75;

// Summarization cannot shorten many small dimensions. Above this count, a tensor is printed flat.
constexpr int64_t kMaxPrintedElements = 10'000;

std::string FormatCell(Element element, const std::byte* data) {
  if (element == Element::kString) {
    const std::string_view text = AsStrings(data, 1).front();
    return utf8_range::IsStructurallyValid(text)
               ? absl::StrCat("'", absl::StrReplaceAll(EscapeText(text), {{"'", "\\'"}}), "'")
               : absl::StrCat("b'", absl::CEscape(text), "'");
  }
  if (element == Element::kBool) return *data == std::byte{0} ? "False" : "True";
  std::string text = FormatElement(element, data);
  if (IsFloat(element) && text.find_first_of(".en") == std::string::npos) text += '.';
  return text;
}

// Pads numbers to one width, with their decimal points aligned.
void AlignDecimalPoints(std::vector<std::string>& cells, bool has_points) {
  const auto find_point = [&](const std::string& cell) {
    return has_points ? std::min(cell.find_first_of(".e"), cell.size()) : cell.size();
  };
  size_t before = 0;
  size_t after = 0;
  for (const std::string& cell : cells) {
    before = std::max(before, find_point(cell));
    after = std::max(after, cell.size() - find_point(cell));
  }
  for (std::string& cell : cells) {
    cell.insert(0, before - find_point(cell), ' ');
    cell.resize(before + after, ' ');
  }
}

class PrintEncoder : public Encoder {
 public:
  PrintEncoder(const TensorType& type, WriteCallback write)
      : element_(type.dtype->element),
        shape_(type.shape),
        is_summarized_(type.count > kSummaryThreshold),
        write_(std::move(write)) {
    if (type.count == 0) return;
    int64_t printed_count = 1;
    for (const int64_t size : shape_) printed_count *= IsElided(size) ? 2 * kEdgeItems : size;
    if (printed_count > kMaxPrintedElements) shape_ = {type.count};
    CollectPrintedOffsets(0, 0);
  }

  void Add(const std::byte* data, int64_t count) override {
    while (cells_.size() < printed_offsets_.size() &&
           printed_offsets_[cells_.size()] < received_count_ + count) {
      const int64_t offset = printed_offsets_[cells_.size()] - received_count_;
      cells_.push_back(FormatCell(element_, data + offset * GetElementSize(element_)));
    }
    received_count_ += count;
  }

  absl::Status Finish() override {
    if (element_ != Element::kString) AlignDecimalPoints(cells_, IsFloat(element_));
    if (cells_.empty()) {
      text_ = "[]";
    } else if (shape_.empty()) {
      text_ = cells_.front();
    } else {
      PrintList(0);
    }
    write_(text_);
    return absl::OkStatus();
  }

 private:
  bool IsElided(int64_t size) const { return is_summarized_ && size > 2 * kEdgeItems; }

  void CollectPrintedOffsets(size_t axis, int64_t outer) {
    if (axis == shape_.size()) {
      printed_offsets_.push_back(outer);
      return;
    }
    const int64_t size = shape_[axis];
    for (int64_t i = 0; i < size; ++i) {
      if (i == kEdgeItems && IsElided(size)) i = size - kEdgeItems;
      CollectPrintedOffsets(axis + 1, outer * size + i);
    }
  }

  void PrintList(size_t axis) {
    const size_t inner_axes = shape_.size() - axis - 1;
    const bool is_elided = IsElided(shape_[axis]);
    text_ += '[';
    for (int64_t i = 0; i < (is_elided ? 2 * kEdgeItems + 1 : shape_[axis]); ++i) {
      const bool is_ellipsis = is_elided && i == kEdgeItems;
      if (inner_axes == 0) {
        PrintCell(is_ellipsis ? "..." : cells_[printed_count_++], i == 0);
        continue;
      }
      if (i > 0) text_.append(inner_axes, '\n').append(axis + 1, ' ');
      if (is_ellipsis) {
        text_ += "...";
      } else {
        PrintList(axis + 1);
      }
    }
    text_ += ']';
  }

  void PrintCell(std::string_view cell, bool first) {
    const size_t rank = shape_.size();
    const size_t column = text_.size() - (text_.rfind('\n') + 1);
    if (!first && column + 1 + cell.size() + rank > kLineWidth) {
      text_.erase(text_.find_last_not_of(' ') + 1).append("\n").append(rank, ' ');
    } else if (!first) {
      text_ += ' ';
    }
    text_ += cell;
  }

  Element element_;
  Shape shape_;
  bool is_summarized_;
  WriteCallback write_;
  std::vector<int64_t> printed_offsets_;  // Of the elements that are printed, ascending.
  std::vector<std::string> cells_;        // The text of those received so far.
  int64_t received_count_ = 0;
  size_t printed_count_ = 0;
  std::string text_;
};

}  // namespace

EncoderResult MakePrintEncoder(const TensorType& type, WriteCallback write) {
  return std::make_unique<PrintEncoder>(type, std::move(write));
}

}  // namespace tilecast::cli
