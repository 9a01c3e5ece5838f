# Finds the libraries, and names all the missing ones at once.

set(missing)
macro(ringside_need debian_package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing ${debian_package})
  endif()
endmacro()

find_package(Threads REQUIRED)
ringside_need(libboost-dev Boost 1.74 CONFIG)
ringside_need(libcli11-dev CLI11)
ringside_need(libeigen3-dev Eigen3 NO_MODULE)
ringside_need(libfmt-dev fmt)
ringside_need(nlohmann-json3-dev nlohmann_json)
ringside_need(libpugixml-dev pugixml)
ringside_need(libtomlplusplus-dev tomlplusplus)
if(RINGSIDE_PYTHON)
  ringside_need(python3-dev Python 3.10 COMPONENTS Interpreter Development.Module)
  ringside_need(pybind11-dev pybind11 CONFIG)
endif()

find_file(RINGSIDE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js DOC "Chart.js 3")
if(NOT RINGSIDE_CHART_JS)
  list(APPEND missing libjs-chart.js)
endif()
find_path(RINGSIDE_MUSTACHE_DIR kainjow/mustache.hpp DOC "Kainjow Mustache")
if(NOT RINGSIDE_MUSTACHE_DIR)
  list(APPEND missing libkainjow-mustache-dev)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Ringside needs libraries that are not installed. On Debian or Ubuntu, run as root:\n"
                      "  apt-get install ${missing}\n"
                      "Elsewhere, install their equivalents; docs/installing.md says more.")
endif()
