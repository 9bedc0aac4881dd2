# The build's tools and libraries, for a system whose packages lack LLVM 22:
#   conda env create -f environment.yml && conda activate lanewise && ./dev test
name: lanewise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake>=3.25
  - make
  - ninja
  - ccache
  - git
  - python>=3.11
  - pip
  - clangxx=22
  - lld=22
  - clang-tools=22
  - llvmdev=22
  - clangdev=22
  - libcxx-devel=22
  - zstd
  - zlib
  - sleef
  - onednn=*=omp*
  - libboost-devel
  - fmt
  - cereal
  - xxhash
  - cli11
  - tomlplusplus
  - nlohmann_json
  - libpng
  - gdb
  - gtest
  - lcov
  - gmock
  - openmpi
