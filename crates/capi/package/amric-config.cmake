# find_package(amric) gives the targets amric::amric (shared) and amric::static.

get_filename_component(_amric_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET amric::amric)
  add_library(amric::amric SHARED IMPORTED)
  set_target_properties(amric::amric PROPERTIES
    IMPORTED_LOCATION "${_amric_prefix}/lib/libamric.so.0"
    IMPORTED_SONAME libamric.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${_amric_prefix}/include")

  separate_arguments(_amric_needed UNIX_COMMAND "@NEEDED@ -lpthread -ldl -lm")
  add_library(amric::static STATIC IMPORTED)
  set_target_properties(amric::static PROPERTIES
    IMPORTED_LOCATION "${_amric_prefix}/lib/libamric.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_amric_prefix}/include"
    INTERFACE_LINK_LIBRARIES "${_amric_needed}")
  unset(_amric_needed)
endif()

unset(_amric_prefix)
