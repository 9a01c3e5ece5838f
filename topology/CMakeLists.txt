ringside_embed(gpus.toml)
ringside_library(topology
  cluster.cpp cluster_graph.cpp fault.cpp gpu_catalog.cpp host_graph.cpp host_paths.cpp topology.cpp)
target_link_libraries(ringside_topology PUBLIC ringside_core PRIVATE Boost::headers)
