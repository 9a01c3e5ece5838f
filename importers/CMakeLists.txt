ringside_embed(devices.toml)
ringside_library(importers
  cabling.cpp compose.cpp compose_network.cpp compose_node.cpp draft.cpp evidence.cpp ibnetdiscover.cpp ibstatus.cpp
  job_facts.cpp nccl_xml.cpp node_facts.cpp pod_template.cpp slurm.cpp slurm_yaml.cpp smi_matrix.cpp source.cpp
  this_machine.cpp yaml.cpp)
target_link_libraries(ringside_importers
  PUBLIC ringside_config ringside_measure PRIVATE pugixml::pugixml ${RINGSIDE_YAML})
ringside_optimise(ringside_importers -Og)
