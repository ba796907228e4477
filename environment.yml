# What building and testing need. `./dev` creates this environment in .dev/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=16.2.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - libgrpc=1.83.1
  - zlib=1.3.2
  - libprotobuf=7.35.1
  - libabseil=20260526.0
  - libhwy=1.4.0
  - libboost-headers=1.91.0
  - libsqlite=3.53.4=*_102  # The newest build without 40 MB of ICU that installs beside libpq.
  - libpq=18.6
  - prometheus-cpp=1.3.0
  - spdlog=1.17.0
  - cli11=2.7.2
  - gtest=1.18.0
