cmake_minimum_required(VERSION 3.16)
project(amric_c_example C)

find_package(MPI REQUIRED)
find_package(amric 0.1 REQUIRED)

add_executable(blast blast.c)
target_link_libraries(blast amric::amric MPI::MPI_C m)
