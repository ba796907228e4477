// Tables, and reports of failed checks.

#ifndef TILECAST_CLI_TABLE_H_
#define TILECAST_CLI_TABLE_H_

#include <string>
#include <vector>

#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast::cli {

using TableRows = std::vector<std::vector<std::string>>;

// Left-aligned columns, one line per row.
std::string FormatTable(const TableRows& rows);

// A row per violation, and the number of violations not listed.
std::string FormatReportTable(const v1::Report& report);

std::string FormatReportJson(const v1::Report& report);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_TABLE_H_
