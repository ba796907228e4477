// Upload sequences: any series of messages ends in an error or a well-formed result, and one that
// is accepted gives what the same tensor gives in one piece.

#include <stdexcept>
#include <string>
#include <vector>

#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/in_process.h"

namespace tilecast::test {
namespace {

// Each message follows its length.
std::vector<v1::UploadRequest> ReadMessages(std::string_view input) {
  google::protobuf::io::ArrayInputStream wire(input.data(), static_cast<int>(input.size()));
  std::vector<v1::UploadRequest> messages;
  for (v1::UploadRequest message;
       google::protobuf::util::ParseDelimitedFromZeroCopyStream(&message, &wire, nullptr);
       message.Clear()) {
    messages.push_back(message);
  }
  return messages;
}

v1::TransformRequest JoinChunks(const std::vector<v1::UploadRequest>& messages) {
  v1::TransformRequest whole = messages.front().header();
  std::string content;
  for (const v1::UploadRequest& message : std::span(messages).subspan(1)) {
    const TensorProtoReader chunk = TensorProtoReader::Open(message.chunk()).value();
    const auto append = [&](const std::byte* data, int64_t count) {
      if (!chunk.type().dtype->is_string()) {
        content.append(reinterpret_cast<const char*>(data), count * chunk.type().dtype->size());
        return;
      }
      for (const std::string_view string : AsStrings(data, count)) {
        whole.mutable_tensor()->add_string_val(string);
      }
    };
    if (!chunk.Read(0, chunk.type().count, append).ok())
      throw std::runtime_error("a bad chunk passed");
  }
  whole.mutable_tensor()->set_tensor_content(content);
  return whole;
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::vector<v1::UploadRequest> messages = ReadMessages(input);
  if (messages.empty()) return;
  const Outcome upload = RunUpload(messages, GetFuzzPolicy());
  if (!upload.status.ok()) return;
  const Outcome whole = RunTransform(JoinChunks(messages), GetFuzzPolicy());
  if (!whole.status.ok() || whole.bytes != upload.bytes || whole.strings != upload.strings) {
    throw std::runtime_error("the tensor gives something else in one piece");
  }
}

}  // namespace tilecast::test
