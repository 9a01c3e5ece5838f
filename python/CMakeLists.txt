# The compiled half of the Python package, and what a wheel holds beside it.
pybind11_add_module(_core NO_EXTRAS module.cpp)
target_link_libraries(_core PRIVATE ringside_library)
ringside_optimise(_core -Og)

if(SKBUILD)
  add_custom_target(wheel_contents)
  add_dependencies(wheel_contents _core predict-cli workers)
  install(TARGETS _core DESTINATION ringside)
  foreach(program predict-cli ringside-mpi ringside-nccl)
    if(TARGET ${program})
      # A site's MPI or NCCL is seldom where the loader looks.
      set_target_properties(${program} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
      install(TARGETS ${program} DESTINATION ${SKBUILD_SCRIPTS_DIR})
    endif()
  endforeach()
endif()
