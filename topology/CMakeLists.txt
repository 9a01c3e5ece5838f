ringside_embed(gpus.toml)
ringside_library(topology
  fabric/dragonfly.cpp fabric/fat_tree.cpp fabric/fat_tree_settings.cpp fabric/listed.cpp fabric/routes.cpp
  fabric/search.cpp fabric/switch_tree.cpp fabric/torus.cpp
  survey/bisection.cpp survey/folding.cpp survey/oddities.cpp
  cluster.cpp cluster_graph.cpp fault.cpp gpu_catalog.cpp host_graph.cpp host_names.cpp host_paths.cpp host_wiring.cpp
  network.cpp nic_places.cpp part_names.cpp topology.cpp)
target_link_libraries(ringside_topology PUBLIC ringside_core PRIVATE Boost::headers)
