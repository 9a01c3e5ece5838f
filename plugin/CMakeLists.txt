# It is loaded into other people's jobs, so it takes nothing from the rest of Ringside or from the C++ library.
add_library(nccl-tuner-ringside MODULE rules_file.cpp tuner.cpp)
target_include_directories(nccl-tuner-ringside PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(nccl-tuner-ringside PRIVATE -fno-exceptions -fno-rtti)
target_link_options(nccl-tuner-ringside PRIVATE LINKER:--as-needed)
set_target_properties(nccl-tuner-ringside PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
