// Spec files: any bytes, in the format that the first one picks, are refused or give specs whose
// stored form is equivalent.

#include <stdexcept>

#include "core/codec/spec_file.h"
#include "core/spec/spec.h"
#include "tests/fuzz/fuzzing.h"

namespace tilecast::test {

void Fuzz(std::string_view input) {
  if (input.empty()) return;
  const auto format = static_cast<MessageFormat>(static_cast<uint8_t>(input.front()) % 3);
  const absl::StatusOr<SpecProtos> protos = ParseSpecs(input.substr(1), format, "stem");
  if (!protos.ok()) return;
  const Limit limit{.value = 100'000};
  for (const tensorflow::BoundedTensorSpecProto& proto : *protos) {
    const absl::StatusOr<Spec> spec = Spec::Compile(proto, limit);
    if (spec.ok() && !Spec::Compile(spec->proto, limit).value().IsEquivalentTo(*spec)) {
      throw std::runtime_error("the spec changes when it is stored");
    }
  }
}

}  // namespace tilecast::test
