#include "tests/support/outcome.h"

#include <stdexcept>
#include <string_view>
#include <utility>

#include "core/codec/tensor_proto_reader.h"

namespace tilecast::test {
namespace {

void RequireRule(bool is_met, const char* rule) {
  if (!is_met) throw std::runtime_error(std::string("the replies break a rule: ") + rule);
}

}  // namespace

void Outcome::Add(const v1::TransformResponse& reply) {
  const Shape whole = ReadShape(reply.shape()).value();
  RequireRule(!last, "nothing follows the last");
  RequireRule(replies++ == 0 || whole == shape, "each has the same shape");
  RequireRule(reply.offset() == count, "each starts where the one before ended");
  shape = whole;
  last = reply.last();
  input_spec_version = reply.input_spec_version();
  if (!reply.has_tensor()) return RequireRule(last, "one without values is the last");

  const TensorProtoReader reader = TensorProtoReader::Open(reply.tensor()).value();
  const TensorType& type = reader.type();
  dtype = type.dtype;
  count += type.count;
  packed = packed || !reply.tensor().tensor_content().empty();
  RequireRule(type.shape == (replies == 1 && last ? shape : Shape{type.count}),
              "a whole result has its true shape, and a piece is 1-D");
  RequireRule(reply.ByteSizeLong() < 3'000'000 || type.count == 1, "each is well under 4 MiB");
  RequireRule(reader.stored_count() == type.count, "every value is written out");
  RequireRule(last == (count == CountElements(shape, 1).value()),
              "the last one completes the shape");
  if (dtype->is_string()) {
    std::vector<std::string_view> values(type.count);
    RequireRule(reader.CopyTo(0, type.count, reinterpret_cast<std::byte*>(values.data())).ok(),
                "each is a valid tensor");
    strings.insert(strings.end(), values.begin(), values.end());
  } else {
    const size_t old_size = bytes.size();
    bytes.resize(old_size + type.bytes());
    RequireRule(reader.CopyTo(0, type.count, reinterpret_cast<std::byte*>(&bytes[old_size])).ok(),
                "each is a valid tensor");
  }
}

void Outcome::End(absl::Status final_status) {
  status = std::move(final_status);
  RequireRule(!status.ok() || last, "a result that is OK is complete");
  RequireRule(status.ok() || !last || absl::IsCancelled(status) || absl::IsDeadlineExceeded(status),
              "no error follows the last");
}

}  // namespace tilecast::test
