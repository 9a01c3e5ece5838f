# The public functions, for predict-cli and the Python package to link, and whole as the shared library.
ringside_library(library bridge.cpp commands.cpp output.cpp scenario.cpp)
target_link_libraries(ringside_library PUBLIC ringside_report)
ringside_optimise(ringside_library -Og)

add_library(ringside SHARED $<TARGET_OBJECTS:ringside_library>)
add_library(ringside::ringside ALIAS ringside)
target_include_directories(ringside
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include> $<INSTALL_INTERFACE:include>)
target_compile_features(ringside PUBLIC cxx_std_17)
target_link_libraries(ringside PRIVATE ringside_report)
target_link_options(ringside PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(ringside PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
