# The Python that runs the benchmark. PyPI's PyTorch would require gigabytes of CUDA libraries.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14.8
  - pytorch=2.10.0=cpu_generic*
