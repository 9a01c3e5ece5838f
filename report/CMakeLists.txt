ringside_library(report chrome_trace.cpp csv.cpp format.cpp json.cpp junit.cpp prometheus.cpp text.cpp words.cpp)
target_link_libraries(ringside_report PUBLIC ringside_core PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)
