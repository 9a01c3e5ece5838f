ringside_library(model
  alternatives.cpp background.cpp candidates.cpp cluster_model.cpp idle_settings.cpp interval.cpp job_model.cpp
  placement.cpp alike_hosts.cpp predictor.cpp scenario.cpp sweep.cpp algorithms/algorithm.cpp
  algorithms/binomial.cpp algorithms/bruck.cpp algorithms/node_aware.cpp mpi/decision_tables.cpp nccl/aws_plugin.cpp algorithms/direct.cpp algorithms/hypercube.cpp algorithms/in_switch.cpp
  algorithms/layout.cpp algorithms/pat.cpp algorithms/ring.cpp algorithms/tree.cpp
  algorithms/experts.cpp algorithms/shots.cpp kernels/choice.cpp kernels/timing.cpp parameters/library_catalog.cpp analytic/compile.cpp
  analytic/engine.cpp analytic/link_loads.cpp analytic/link_totals.cpp analytic/remote_pairs.cpp analytic/stage_timing.cpp
  calibration/nearby_measurements.cpp calibration/use.cpp flow/call_plan.cpp flow/engine.cpp flow/fair_share.cpp
  flow/flow_graph.cpp flow/flow_set.cpp flow/folding.cpp flow/hops.cpp flow/progress.cpp flow/simulation.cpp flow/step.cpp flow/streams.cpp mpi/choice.cpp mpi/timing.cpp nccl/availability.cpp
  nccl/channels.cpp nccl/choice_lists.cpp nccl/environment.cpp nccl/graphs.cpp nccl/link_assumptions.cpp
  nccl/ring_packer.cpp nccl/ring_search.cpp nccl/settings.cpp nccl/tuning.cpp nccl/tuning_constants.cpp
  nccl/version.cpp parameters/catalog.cpp parameters/interval_catalog.cpp parameters/mpi_catalog.cpp
  parameters/registrar.cpp parameters/training_catalog.cpp routing/communicator.cpp routing/host_routes.cpp routing/nic_access.cpp
  routing/outages.cpp routing/router.cpp schedule/checker.cpp schedule/patterns.cpp)
target_link_libraries(ringside_model PUBLIC ringside_topology)
ringside_optimise(ringside_model -O3)
