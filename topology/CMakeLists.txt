ringside_library(topology
  cluster.cpp cluster_graph.cpp fault.cpp gpu_catalog.cpp host_graph.cpp host_names.cpp host_paths.cpp network.cpp
  nic_places.cpp part_names.cpp topology.cpp fabric/dragonfly.cpp fabric/fat_tree.cpp fabric/fat_tree_sizing.cpp
  fabric/listed.cpp fabric/routes.cpp fabric/search.cpp fabric/switch_tree.cpp fabric/torus.cpp survey/bisection.cpp
  survey/folding.cpp survey/oddities.cpp)
target_link_libraries(ringside_topology PUBLIC ringside_core PRIVATE Boost::headers)
