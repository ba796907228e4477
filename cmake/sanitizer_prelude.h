// Included first in every file of a sanitized build.
//
// Under a sanitizer, Abseil's and protobuf's headers change the layout of their containers and
// poison their spare bytes. The libraries are prebuilt without that, so the headers must not know.

#ifndef TILECAST_CMAKE_SANITIZER_PRELUDE_H_
#define TILECAST_CMAKE_SANITIZER_PRELUDE_H_

#include "absl/base/config.h"

#undef ABSL_HAVE_ADDRESS_SANITIZER

#endif  // TILECAST_CMAKE_SANITIZER_PRELUDE_H_
