# What building and testing Silt needs. The peers that tests and benchmarks compare with come
# from PyPI (env/peers.txt), because conda-forge's deltalake is a debug build.
name: silt
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - gxx=14
  - cmake>=3.29
  - ninja
  - ccache
  - mold
  - libarrow=25
  - libarrow-compute=25
  - libparquet=25
  - libduckdb=1.5.1
  - libdeflate=1
  - libutf8proc=2
  - openssl=3
  - re2
  - xxhash=0.8
  - simdjson=4.6
  - croaring=4
  - cli11=2
  - fmt=12
  - indicators=2
  - libedit=3
  - nanobind=2
  - scikit-build-core
  - gtest=1.17
  - rapidcheck
  - pytest
  - pytest-xdist
