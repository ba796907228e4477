find_package(hwy CONFIG REQUIRED)

set(per_target
  adjustments.cc arithmetic.cc bounds.cc clip.cc conversions.cc permute_vector.cc repeat.cc)
tilecast_library(kernels
  SOURCES ${per_target} cast.cc cast_steps.cc permute.cc permute_scalar.cc strided_copy.cc
          strided_layout.cc
  LIBRARIES tilecast_tensor hwy::hwy)
set_source_files_properties(${per_target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Each instruction set costs build time, so only these are built: AVX3 (AVX-512, Intel and AMD),
# AVX2, and SSE2 for any other x86-64; NEON on Arm. A fused multiply-add would change results.
target_compile_definitions(tilecast_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE2|HWY_NEON_WITHOUT_AES|HWY_EMU128))")
target_compile_options(tilecast_kernels PRIVATE -ffp-contract=off)
