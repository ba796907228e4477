# A real PostgreSQL, for the registry's tests.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql=18.6
