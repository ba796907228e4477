# The Python that runs Triton's models. Its server requires NumPy 1, which ends at Python 3.12.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12.15
