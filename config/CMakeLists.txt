ringside_embed(gpus.toml)
ringside_embed(models.toml)
ringside_library(config
  calibration_file.cpp cluster.cpp designs.cpp experts.cpp inference.cpp prices.cpp gpu_presets.cpp host_wiring.cpp job.cpp model_config.cpp network.cpp
  overrides.cpp parameters.cpp scenario.cpp setting.cpp toml.cpp toml_limits.cpp training.cpp transformer.cpp workload.cpp)
target_link_libraries(ringside_config PUBLIC ringside_capacity PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
ringside_optimise(ringside_config -O1)
