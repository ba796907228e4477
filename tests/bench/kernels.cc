// The kernels as C functions, for driver/native_kernels.py.

#include <cstddef>
#include <cstdint>

#include "core/kernels/bounds.h"
#include "core/kernels/cast.h"
#include "core/kernels/strided_copy.h"

using tilecast::Element;

extern "C" {

// Returns how many elements the default overflow check refuses.
int64_t Cast(Element from, Element to, const std::byte* in, int64_t count, std::byte* out) {
  return tilecast::Caster::For({from, to}).Run(in, count, out);
}

void Tile(const int64_t* from, const int64_t* to, size_t rank, int64_t element_size,
          const std::byte* in, int64_t output_count, std::byte* out) {
  tilecast::CopyStrided(tilecast::StridedLayout::Broadcast({from, rank}, {to, rank}),
                        {in, element_size}, 0, output_count, out);
}

int64_t CountOutside(Element element, const std::byte* values, int64_t count,
                     const std::byte* minimum, const std::byte* maximum, bool uniform) {
  return tilecast::CountOutside(element, values, count, {minimum, maximum, uniform});
}

}  // extern "C"
