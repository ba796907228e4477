#include "tests/support/random_case.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/codec/report.h"

namespace tilecast::test {

RandomCase::RandomCase(uint64_t seed, int64_t max_count) {
  Random random(seed);
  input_ = PaletteTensor::Make(random, random.OneIn(2) ? max_count : max_count / 20 + 1);
  int64_t stored = std::ssize(input_.picks);
  if (stored > 0 && random.OneIn(5)) {  // The last value fills the rest.
    stored = random.Between(1, stored);
    std::fill(input_.picks.begin() + stored, input_.picks.end(), input_.picks[stored - 1]);
  }
  *request_.mutable_tensor() = input_.Encode(0, stored, input_.shape, random);
  request_.set_encoding(random.OneIn(3) ? v1::ENCODING_TYPED : v1::ENCODING_UNSPECIFIED);
  request_.set_pack_strings(seed % 2 == 0);
  request_.set_validate_only(random.OneIn(3));

  RandomPipeline pipeline(random, input_, 3 * max_count,
                          absl::StrCat("case/", max_count, "/", seed));
  if (random.OneIn(3)) *request_.mutable_input_spec() = pipeline.AddSpecCheck(v1::STAGE_INPUT_SPEC);
  const bool only_casts_and_tiles = random.OneIn(4);
  for (int64_t op_count = random.Between(0, only_casts_and_tiles ? 4 : 7); op_count > 0;
       --op_count) {
    *request_.add_ops() = only_casts_and_tiles ? pipeline.AddCastOrTile() : pipeline.AddOp();
  }
  if (random.OneIn(3))
    *request_.mutable_output_spec() = pipeline.AddSpecCheck(v1::STAGE_OUTPUT_SPEC);
  specs_ = pipeline.specs();
  result_ = pipeline.result();
  failure_ = pipeline.failure();
  if (failure_ && only_casts_and_tiles) failure_->max_count = failure_->report.count();
}

std::vector<v1::UploadRequest> RandomCase::AsUpload(Random& random) const {
  std::vector<v1::UploadRequest> messages(1);
  v1::TransformRequest& header = *messages.front().mutable_header() = request_;
  header.mutable_tensor()->Clear();
  header.mutable_tensor()->set_dtype(input_.dtype->id);
  WriteShape(input_.shape, *header.mutable_tensor()->mutable_tensor_shape());
  const int64_t count = std::ssize(input_.picks);
  for (int64_t begin = 0; begin < count || random.OneIn(4);) {
    const int64_t length =
        random.Of({0, 1, random.Between(0, count / 8 + 1), random.Between(0, count)});
    const int64_t end = std::min(count, begin + length);
    *messages.emplace_back().mutable_chunk() = input_.Encode(begin, end, {end - begin}, random);
    begin = end;
  }
  return messages;
}

std::string RandomCase::CompareWithExpected(const Outcome& outcome) const {
  if (failure_) return CompareReport(outcome, request_.validate_only());
  if (!outcome.status.ok()) return "it failed: " + outcome.status.ToString();
  if (outcome.shape != result_.shape) return "the shape is " + FormatDims(outcome.shape);
  if (outcome.dtype != (request_.validate_only() ? nullptr : result_.dtype)) return "wrong dtype";
  return request_.validate_only() ? "" : CompareValues(outcome);
}

std::string RandomCase::CompareReport(const Outcome& outcome, bool is_exact) const {
  const v1::Report& expected = failure_->report;
  std::optional<v1::Report> report = GetReport(outcome.status);
  if (!absl::IsOutOfRange(outcome.status) || !report) {
    return "it should be OUT_OF_RANGE, but is " + outcome.status.ToString();
  }
  if (!is_exact) {  // It may stop early, but what it sent must have passed.
    const bool sent_violation =
        expected.stage() == v1::STAGE_OUTPUT_SPEC && outcome.count > 0 &&
        std::ranges::lexicographical_compare(expected.violations(0).index(),
                                             UnravelIndex(outcome.count, result_.shape));
    return sent_violation ? "an element that fails its check was sent" : "";
  }
  if (report->count() > expected.count() && report->count() <= failure_->max_count) {
    report->set_count(expected.count());
  }
  report->clear_spec();
  for (v1::Violation& violation : *report->mutable_violations()) {
    violation.clear_kind();
    violation.clear_actual();
    violation.clear_expected();
  }
  if (report->SerializeAsString() == expected.SerializeAsString()) return "";
  return absl::StrCat("the report is ", report->ShortDebugString(), ", not ",
                      expected.ShortDebugString());
}

std::string RandomCase::CompareValues(const Outcome& outcome) const {
  const Dtype& dtype = *result_.dtype;
  const bool packs =
      dtype.is_string() ? request_.pack_strings() : request_.encoding() != v1::ENCODING_TYPED;
  if (outcome.count > 0 && outcome.packed != packs) return "the values are in the wrong field";
  for (int64_t i = 0; i < outcome.count; ++i) {
    const uint32_t pick = result_.picks[i];
    const std::string_view actual =
        dtype.is_string() ? std::string_view(outcome.strings[i])
                          : std::string_view(outcome.bytes).substr(i * dtype.size(), dtype.size());
    if (actual == result_.palette[pick]) continue;
    // A cast may write any NaN.
    if (dtype.is_string() || !model::IsSameValue(model::DecodeValue(dtype.element, actual.data()),
                                                 result_.GetValue(pick))) {
      return absl::StrCat("element ", i, " is wrong");
    }
  }
  return "";
}

}  // namespace tilecast::test
