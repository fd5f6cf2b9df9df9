# Apart from the build environment, where clang-tools would resolve to version 10.
name: silt-lint
channels:
  - conda-forge
dependencies:
  - python=3.12
  - clang-tools=22
  - clang-format=22
  - ruff
  - mypy
