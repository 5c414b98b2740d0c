# Everything that `make run` and `make test` need, without root:
#   conda env create --file environment.yml && conda activate ramie
name: ramie
channels: [conda-forge]
dependencies:
  # To build
  - gcc
  - gxx
  - make
  - cmake
  - ninja
  - ccache
  - pkg-config
  - pip  # It fetches DUCC.
  - llvmdev >=19
  - zlib
  - zstd
  - onednn * omp_*
  - openblas * openmp_*
  - fmt
  - xxhash
  - nlohmann_json
  - cli11
  # For several processes, and OpenCL devices
  - openmpi
  - ocl-icd
  - opencl-headers
  # For Parquet
  - libparquet
  # For the tests and benchmarks
  - python >=3.12,<3.14
  - gtest
  - gmock
  - benchmark
  - eigen
  - bzip2
  - pocl-cpu
