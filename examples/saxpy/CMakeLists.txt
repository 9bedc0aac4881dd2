cmake_minimum_required(VERSION 3.21)
project(saxpy CXX)

find_package(lanewise 0.1 REQUIRED)

add_executable(saxpy main.cpp)
target_link_libraries(saxpy PRIVATE lanewise::lanewise)
lanewise_embed_kernels(saxpy NAME kernels SOURCES saxpy.cu)

enable_testing()
add_test(NAME saxpy COMMAND saxpy)
