# The compiler and the linters. Clang builds Silt about twice as quickly as GCC, whose standard
# library it uses. They stand apart from environment.yml, where clang-tools resolves to version 10.
name: silt-tools
channels:
  - conda-forge
dependencies:
  - python=3.12
  - clangxx=22
  - clang-tools=22
  - clang-format=22
  - ruff
  - mypy
