ringside_library(worker
  common/call.cpp common/host.cpp common/host_memory.cpp common/launch_info.cpp common/openmp_probes.cpp
  common/overheads.cpp common/process_placement.cpp common/recorder.cpp common/sampler.cpp common/sweep_plan.cpp
  common/table.cpp common/thread_collectives.cpp
  common/worker.cpp)
target_link_libraries(ringside_worker
  PUBLIC ringside_measure ringside_render Threads::Threads PRIVATE nlohmann_json::nlohmann_json)
# A worker is copied to other hosts, so it should need few shared libraries: see also own_fmt.cpp.
target_link_options(ringside_worker INTERFACE LINKER:--as-needed)
set_source_files_properties(common/openmp_probes.cpp
                            PROPERTIES COMPILE_OPTIONS ${OpenMP_CXX_FLAGS} SKIP_PRECOMPILE_HEADERS ON)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_link_libraries(ringside_worker PRIVATE -l:libgomp.a ${CMAKE_DL_LIBS})
else()
  target_link_libraries(ringside_worker PRIVATE ${OpenMP_CXX_LIBRARIES})
endif()

# Declares objects that a worker links whole, to fill in what ringside_worker only declares.
function(ringside_worker_part name)
  add_library(ringside_${name} OBJECT ${ARGN})
  target_link_libraries(ringside_${name} PUBLIC ringside_worker)
  ringside_use_header(product_header ringside_${name})
endfunction()

add_library(ringside_own_fmt OBJECT common/own_fmt.cpp)
target_link_libraries(ringside_own_fmt PRIVATE fmt::fmt-header-only)
target_compile_options(ringside_own_fmt PRIVATE -fno-inline)
ringside_optimise(ringside_own_fmt -O1)

ringside_worker_part(lone_world common/lone_world.cpp)
ringside_worker_part(no_device cuda/no_device.cpp)
set(world ringside_lone_world)
set(device ringside_no_device)

if(RINGSIDE_WITH_MPI)
  ringside_worker_part(mpi_world mpi/world.cpp)
  ringside_worker_part(mpi_backend mpi/algorithms.cpp mpi/engine.cpp mpi/library.cpp mpi/main.cpp)
  target_link_libraries(ringside_mpi_world PUBLIC MPI::MPI_CXX ${CMAKE_DL_LIBS})
  target_link_libraries(ringside_mpi_backend PUBLIC MPI::MPI_CXX)
  set(world ringside_mpi_world)
endif()

if(RINGSIDE_WITH_NCCL)
  # These two see only the vendors' headers, so that tests can link them to a double.
  ringside_worker_part(device cuda/device.cpp)
  ringside_worker_part(nccl_backend nccl/engine.cpp nccl/library.cpp nccl/main.cpp nccl/registration.cpp)
  target_link_libraries(ringside_nccl_backend PUBLIC ${CMAKE_DL_LIBS})
  foreach(part ringside_device ringside_nccl_backend)
    target_include_directories(${part} SYSTEM PUBLIC ${NCCL_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
  endforeach()

  add_library(ringside_kernels STATIC cuda/kernels.cu)
  target_include_directories(ringside_kernels PRIVATE ${PROJECT_SOURCE_DIR})
  # CMake 3.25 ignores CUDA_STANDARD 20, and the options of the C++ compiler are not nvcc's.
  set_target_properties(ringside_kernels PROPERTIES CUDA_STANDARD_REQUIRED OFF COMPILE_OPTIONS -std=c++20)
  if(RINGSIDE_WERROR)
    target_compile_options(ringside_kernels PRIVATE -Werror=all-warnings)
  endif()
  target_link_libraries(ringside_kernels PUBLIC CUDA::cudart_static)
  set(device ringside_device ringside_kernels)

  add_executable(ringside-nccl)
  target_link_libraries(ringside-nccl PRIVATE ringside_own_fmt ringside_nccl_backend ${world} ${device} ${NCCL_LIBRARY})
  if(NOT RINGSIDE_WITH_MPI AND NOT RINGSIDE_SANITIZE)
    target_link_options(ringside-nccl PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  add_dependencies(workers ringside-nccl)
endif()

if(RINGSIDE_WITH_MPI)
  add_executable(ringside-mpi)
  target_link_libraries(ringside-mpi PRIVATE ringside_own_fmt ringside_mpi_backend ${world} ${device})
  add_dependencies(workers ringside-mpi)
endif()
