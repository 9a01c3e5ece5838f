add_library(ringside SHARED judge.cpp scenario.cpp)
add_library(ringside::ringside ALIAS ringside)
target_include_directories(ringside
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(ringside PUBLIC cxx_std_17)
target_link_libraries(ringside PRIVATE ringside_cli)
target_link_options(ringside PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(ringside PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  VISIBILITY_INLINES_HIDDEN ON)
ringside_use_header(product_header ringside)
