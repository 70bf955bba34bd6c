cmake_minimum_required(VERSION 3.18)
project(amric_amrex_example C CXX)

find_package(AMReX REQUIRED COMPONENTS 3D)
find_package(amric 0.1 REQUIRED)

add_executable(both main.cpp)
target_link_libraries(both AMReX::amrex_3d amric::amric)
