cmake_minimum_required(VERSION 3.21)
project(heat CXX)

find_package(lanewise 0.1 REQUIRED COMPONENTS mpi)

add_executable(heat main.cpp)
target_link_libraries(heat PRIVATE lanewise::mpi)
lanewise_embed_kernels(heat NAME kernels SOURCES heat.cu)
