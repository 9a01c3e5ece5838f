#include "model/background.hpp"

#include <algorithm>

#include "model/analytic/link_loads.hpp"
#include "model/predictor.hpp"

namespace ringside {

Background::Background(const Scenario& scenario, Warnings& warnings) {
  for (const Scenario& job : scenario.others) add(job, scenario.parameters, warnings);
}

void Background::add(const Scenario& job, const Parameters& parameters, Warnings& warnings) {
  const JobModel& model = *models_.emplace_back(std::make_unique<JobModel>(job));
  const Collective collective = job.job.collectives.front();
  const Bytes size = job.job.sizes(collective).front();
  Predictor& predictor = model.predictor(collective, warnings);
  const Option option = predictor.choose(size, parameters);

  // Stages run one after another, so a link has the connections of its most crowded one.
  struct Use {
    double connections = 0;
    Seconds busy;
  };
  std::vector<Use> uses(job.topology().link_count());
  const CompiledSchedule outline{option.algorithm, collective, job.job.ranks()};
  const auto note = [&](const Stage& stage, const LinkLoads& loads, double block) {
    const StageCosts costs = stage_costs(outline, stage, option.protocol, size, model.conditions(), parameters);
    for (const LinkId id : loads.links().loaded(false)) {
      const Link link = job.topology().link(id);
      const Bandwidth usable = link.line_rate * link.health * costs.efficiency[link.link_class];
      uses[id].connections = std::max(uses[id].connections, loads.connections()[id]);
      uses[id].busy += size * block * loads.links().of(id).blocks / usable;
    }
  };
  const CompiledSchedule& schedule = *schedules_.emplace_back(
      std::make_unique<CompiledSchedule>(compile(predictor.compilation(option.algorithm, 0), note)));
  calls_.push_back({&model, &schedule, option.protocol, size});

  const Seconds period = evaluate(schedule, option.protocol, size, model.conditions(), parameters).total();
  traffic_.resize(uses.size());
  for (std::size_t id = 0; id < uses.size(); ++id) {
    traffic_[id].connections += uses[id].connections;
    traffic_[id].utilisation += uses[id].busy / period;
  }
}

}  // namespace ringside
