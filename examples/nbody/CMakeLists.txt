# lanewise with cmake -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(nbody LANGUAGES CXX CUDA)

add_executable(nbody nbody.cu)
enable_testing()
add_test(NAME conserves_energy COMMAND nbody)
