# What is installed, and the packages made of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_executable(describe-cli completions.cpp describe_cli.cpp man_page.cpp)
target_link_libraries(describe-cli PRIVATE ringside_cli CLI11::CLI11)
set_target_properties(describe-cli PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
ringside_optimise(describe-cli -Og)
ringside_use_header(product_header describe-cli)
add_custom_command(OUTPUT predict-cli.1 predict-cli _predict-cli COMMAND describe-cli DEPENDS describe-cli)
add_custom_target(descriptions ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/predict-cli.1)
set(made ${CMAKE_CURRENT_BINARY_DIR})

# The archive brings the three small libraries that other distributions lack, or have in another version.
set(bundle ${CMAKE_INSTALL_LIBDIR}/ringside)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE bin_to_lib)
set_target_properties(predict-cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}/ringside")
set_target_properties(ringside PROPERTIES INSTALL_RPATH "$ORIGIN/ringside")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
install(TARGETS predict-cli RUNTIME_DEPENDENCY_SET libraries)
install(TARGETS ringside EXPORT ringside)
install(TARGETS nccl-tuner-ringside LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/api/include/ TYPE INCLUDE)
install(EXPORT ringside NAMESPACE ringside:: FILE ringsideConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/ringside)
write_basic_package_version_file(ringsideConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${made}/ringsideConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/ringside)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scenarios DESTINATION ${CMAKE_INSTALL_DATADIR}/ringside)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${made}/predict-cli.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/predict-cli DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${made}/_predict-cli DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)

install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ${bundle} COMPONENT bundled EXCLUDE_FROM_ALL
        PRE_INCLUDE_REGEXES "^lib(fmt|pugixml|tomlplusplus|yaml-0|z)\\." PRE_EXCLUDE_REGEXES ".")
# The notices of what is compiled in or bundled, where the distribution has them.
foreach(package libboost-dev libcli11-dev libeigen3-dev libfmt-dev libjs-chart.js libkainjow-mustache-dev
                libpugixml-dev libtomlplusplus-dev libyaml-dev nlohmann-json3-dev rapidjson-dev zlib1g-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party RENAME ${package}
          OPTIONAL)
endforeach()

set(worker_components)
foreach(backend mpi nccl)
  if(TARGET ringside-${backend})
    # A site's MPI or NCCL is seldom where the loader looks. LD_LIBRARY_PATH still wins.
    set_target_properties(ringside-${backend} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ringside-${backend} COMPONENT ${backend})
    list(APPEND worker_components ${backend})
  endif()
endforeach()

include(packages.cmake)
