find_file(RINGSIDE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3, which Debian's libjs-chart.js has")
find_path(RINGSIDE_MUSTACHE_DIR kainjow/mustache.hpp REQUIRED DOC "From Debian's libkainjow-mustache-dev")
foreach(file page.mustache page.css page.js ${RINGSIDE_CHART_JS})
  ringside_embed(${file})
endforeach()

ringside_library(report
  chrome_trace.cpp csv.cpp figure_json.cpp format.cpp html.cpp json.cpp junit.cpp prometheus.cpp text.cpp words.cpp)
target_compile_options(ringside_report PRIVATE -Wno-overlength-strings)
target_include_directories(ringside_report SYSTEM PRIVATE ${RINGSIDE_MUSTACHE_DIR})
target_link_libraries(ringside_report
  PUBLIC ringside_core PRIVATE Boost::headers nlohmann_json::nlohmann_json pugixml::pugixml)
