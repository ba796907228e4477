# What linting, fuzzing and the interoperability tests need on top of ../environment.yml.
# It is separate so that a first `./dev demo` does not download it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - gxx=16.2.0  # Clang takes its C++ library from here.
  - buf=1.66.0
  - shellcheck=0.11.0
  - grpcurl=1.9.3
  - jq=1.8.2
  - python=3.14.8
  - uv=0.12.21
