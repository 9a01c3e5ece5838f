foreach(file page.mustache page.css page.js ${RINGSIDE_CHART_JS})
  ringside_embed(${file})
endforeach()

ringside_library(render
  chrome_trace.cpp csv.cpp figure_json.cpp format.cpp html.cpp json.cpp junit.cpp prometheus.cpp text.cpp words.cpp)
target_compile_options(ringside_render PRIVATE -Wno-overlength-strings)
target_include_directories(ringside_render SYSTEM PRIVATE ${RINGSIDE_MUSTACHE_DIR})
target_link_libraries(ringside_render
  PUBLIC ringside_core PRIVATE Boost::headers nlohmann_json::nlohmann_json pugixml::pugixml)
# The workers write only JSON, and must not come to need pugixml or carry the pages.
set_source_files_properties(format.cpp html.cpp junit.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
