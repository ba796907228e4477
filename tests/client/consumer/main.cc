// A user's program: tiles and casts on the server whose address it is given.

#include <iostream>
#include <vector>

#include "tilecast/client.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const tilecast::Client client({.address = argv[1]});
  const std::vector<float> values = {1.5, 2.5};
  const absl::StatusOr<tilecast::Tensor> result =
      client.Transform(*tilecast::TensorView::Of(values, {2}),
                       tilecast::Pipeline().Cast(tensorflow::DT_INT32).Tile({2}));
  if (!result.ok()) {
    std::cerr << result.status() << '\n';
    return 1;
  }
  const std::span<const int32_t> integers = *result->values<int32_t>();
  for (const int32_t value : integers) std::cout << value << ' ';
}
