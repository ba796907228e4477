#include "cli/table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/json.h"

namespace tilecast::cli {
namespace {

// In characters, for UTF-8.
size_t CountCharacters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

// "below_minimum" for "KIND_BELOW_MINIMUM".
std::string FormatEnumName(std::string_view enumerator) {
  return absl::AsciiStrToLower(enumerator.substr(enumerator.find('_') + 1));
}

std::string DescribeKind(v1::Kind kind) {
  switch (kind) {
    case v1::KIND_DTYPE: return "wrong dtype";
    case v1::KIND_SHAPE: return "wrong shape";
    case v1::KIND_BELOW_MINIMUM: return "below the minimum";
    case v1::KIND_ABOVE_MAXIMUM: return "above the maximum";
    case v1::KIND_NAN: return "not a number";
    case v1::KIND_OVERFLOW: return "does not fit";
    default: return "unknown";
  }
}

}  // namespace

std::string FormatTable(const TableRows& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t c = 0; c < row.size(); ++c)
      widths[c] = std::max(widths[c], CountCharacters(row[c]));
  }
  std::string table;
  for (const auto& row : rows) {
    for (size_t c = 0; c + 1 < row.size(); ++c) {
      table.append(row[c]).append(widths[c] - CountCharacters(row[c]) + 2, ' ');
    }
    absl::StrAppend(&table, row.back(), "\n");
  }
  return table;
}

std::string FormatReportTable(const v1::Report& report) {
  TableRows rows = {{"ELEMENT", "PROBLEM", "FOUND", "EXPECTED"}};
  for (const v1::Violation& violation : report.violations()) {
    const bool whole = violation.kind() == v1::KIND_DTYPE || violation.kind() == v1::KIND_SHAPE;
    rows.push_back({whole ? "all" : FormatDims(violation.index()), DescribeKind(violation.kind()),
                    violation.actual(), violation.expected()});
  }
  const int64_t more = report.count() - report.violations_size();
  return FormatTable(rows) + (more > 0 ? absl::StrCat("and ", more, " more\n") : "");
}

std::string FormatReportJson(const v1::Report& report) {
  const auto append = [](std::string* out, const v1::Violation& violation) {
    absl::StrAppendFormat(out, R"({"kind": "%s", "index": %s, "actual": %s, "expected": %s})",
                          FormatEnumName(v1::Kind_Name(violation.kind())),
                          FormatJsonDims(violation.index()), FormatJsonString(violation.actual()),
                          FormatJsonString(violation.expected()));
  };
  std::vector<std::string> origin;
  if (report.stage() == v1::STAGE_CAST || report.stage() == v1::STAGE_OP) {
    origin.push_back(absl::StrFormat(R"("op_index": %d)", report.op_index()));
  }
  if (report.has_spec()) {
    origin.push_back(absl::StrFormat(R"("spec": %s, "spec_version": %d)",
                                     FormatJsonString(report.spec().name()),
                                     report.spec().version()));
  }
  return absl::StrFormat(R"({"stage": "%s", %s, "count": %d, "violations": [%s]})",
                         FormatEnumName(v1::Stage_Name(report.stage())),
                         absl::StrJoin(origin, ", "), report.count(),
                         absl::StrJoin(report.violations(), ", ", append));
}

}  // namespace tilecast::cli
