ringside_library(cli arguments.cpp options.cpp run.cpp)
target_link_libraries(ringside_cli PUBLIC ringside_library PRIVATE CLI11::CLI11)
ringside_optimise(ringside_cli -O1)

add_executable(predict-cli main.cpp)
target_link_libraries(predict-cli PRIVATE ringside_cli)
ringside_use_header(product_header predict-cli)
