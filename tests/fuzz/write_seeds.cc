// write_seeds DIRECTORY: gives each fuzzer well-formed inputs to start from, in DIRECTORY/TARGET/.

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "core/codec/message_file.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "tests/support/random_case.h"

namespace tilecast::test {
namespace {

void Write(const std::filesystem::path& directory, const std::string& name,
           const std::string& bytes) {
  std::filesystem::create_directories(directory);
  std::ofstream(directory / name, std::ios::binary) << bytes;
}

// In the format that its first byte names.
std::string FormatSpecFile(const google::protobuf::Message& message, MessageFormat format) {
  std::string bytes = message.SerializeAsString();
  bool written = true;
  if (format == MessageFormat::kText) {
    written = google::protobuf::TextFormat::PrintToString(message, &bytes);
  } else if (format == MessageFormat::kJson) {
    bytes.clear();
    written = google::protobuf::json::MessageToJsonString(message, &bytes).ok();
  }
  return written ? static_cast<char>(format) + bytes : "";
}

void WriteSeeds(const std::filesystem::path& directory, int seed) {
  const RandomCase c(seed, 40);
  const std::string name = "seed-" + std::to_string(seed);
  const auto point_at_fuzz_specs = [&](v1::TransformRequest& request) {
    const std::string spec(1, static_cast<char>('a' + seed % 3));
    if (request.has_input_spec()) request.mutable_input_spec()->set_name(spec);
    if (request.has_output_spec()) request.mutable_output_spec()->set_name(spec);
    for (v1::Op& op : *request.mutable_ops()) {
      if (op.clip().has_spec()) op.mutable_clip()->mutable_spec()->set_name(spec);
    }
  };
  v1::TransformRequest request = c.request();
  point_at_fuzz_specs(request);
  Write(directory / "tensor", name, request.tensor().SerializeAsString());
  Write(directory / "request", name, request.SerializeAsString());

  Random random(seed);
  std::ostringstream upload;
  for (v1::UploadRequest& message : c.AsUpload(random)) {
    if (message.has_header()) point_at_fuzz_specs(*message.mutable_header());
    static_cast<void>(google::protobuf::util::SerializeDelimitedToOstream(message, &upload));
  }
  Write(directory / "upload", name, upload.str());

  if (c.specs().empty()) return;
  const auto format = static_cast<MessageFormat>(seed % 3);
  tensorflow::StructuredValue nested;
  *(*nested.mutable_dict_value()->mutable_fields())["key"]
       .mutable_list_value()
       ->add_values()
       ->mutable_bounded_tensor_spec_value() = c.specs().front();
  Write(directory / "spec", name, FormatSpecFile(c.specs().front(), format));
  Write(directory / "spec", name + "-nested", FormatSpecFile(nested, format));
}

}  // namespace
}  // namespace tilecast::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 2) return 2;
  for (int seed = 0; seed < 600; ++seed) tilecast::test::WriteSeeds(argv[1], seed);
  return 0;
}
