# The oldest Python that the client supports, with PyTorch. PyPI's build would pull in CUDA.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10.22
  - pytorch=2.10.0=cpu_generic*
