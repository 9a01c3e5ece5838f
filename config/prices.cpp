#include "config/prices.hpp"

#include "config/by_hardware.hpp"

namespace ringside {
namespace {

constexpr int most_switch_ports = 4096;
constexpr double highest_price = 1e12;
constexpr double most_kilowatts = 1000;
constexpr double most_years = 30;
constexpr double worst_pue = 5;

Money read_money(const Setting& setting) { return Money{setting.real(0, highest_price)}; }
Power read_kilowatts(const Setting& setting) { return kilowatt * setting.real(0, most_kilowatts); }

std::optional<Checkpoints> read_checkpoints(const Setting& table) {
  const auto duration = [&](std::string_view name) -> std::optional<Seconds> {
    const Setting* key = table.find(name);
    if (key == nullptr) return std::nullopt;
    if (key->kind != Setting::Kind::text) key->refuse(R"(needs a unit, as in "30 s", "15 min" or "20000 h")");
    if (key->duration() <= Seconds{}) key->refuse("must be above 0");
    return key->duration();
  };
  Checkpoints checkpoints{.interval = duration("checkpoint_interval"), .node_mtbf = duration("node_mtbf")};
  if (!checkpoints.interval && !checkpoints.node_mtbf) {
    for (const char* name : {"checkpoint_time", "restart_time"}) {
      if (const Setting* idle = table.find(name)) idle->refuse(R"(needs node_mtbf, as in node_mtbf = "50000 h")");
    }
    return std::nullopt;
  }
  checkpoints.pause = duration(table.require("checkpoint_time", R"("60 s")").key).value_or(Seconds{});
  if (checkpoints.node_mtbf)
    checkpoints.restart = duration(table.require("restart_time", R"("15 min")").key).value_or(Seconds{});
  return checkpoints;
}

Operation read_operation(const Setting& root) {
  const Setting& table = root.table_or_empty("operation");
  table.allow_only({"years", "node_kw", "switch_kw", "pue", "kwh_price", "node_mtbf", "checkpoint_time",
                    "checkpoint_interval", "restart_time"});
  Operation operation{.checkpoints = read_checkpoints(table)};
  if (const Setting* key = table.find("years")) operation.lifetime = year * key->real(full_day / year, most_years);
  if (const Setting* key = table.find("node_kw"))
    operation.node_power = read_by_hardware(*key, true, root, read_kilowatts);
  if (const Setting* key = table.find("switch_kw")) {
    if (!operation.node_power) key->refuse("needs node_kw, the power of a node");
    operation.switch_power = read_by_hardware(*key, false, root, read_kilowatts);
  }
  if (const Setting* key = table.find("pue")) operation.pue = key->real(1, worst_pue);
  if (const Setting* key = table.find("kwh_price")) {
    if (!operation.node_power || !operation.lifetime) key->refuse("needs node_kw and years, to give a cost");
    operation.kwh_price = read_money(*key);
  }
  return operation;
}

}  // namespace

Prices read_prices(const Setting& root) {
  const Setting& table = root.table_or_empty("prices");
  table.allow_only({"gpu", "node", "nic", "switch", "cable", "currency", "switch_ports"});
  Prices prices{.operation = read_operation(root)};
  if (const Setting* key = table.find("switch_ports")) prices.switch_ports = key->integer(4, most_switch_ports);
  if (const Setting* key = table.find("currency")) prices.currency = key->text();
  for (const PartKind part_kind : part_kind_names.values()) {
    if (const Setting* price = table.find(part_kind_names[part_kind]))
      prices.parts[part_kind] = read_by_hardware(*price, is_priced_by_gpu(part_kind), root, read_money);
  }
  return prices;
}

}  // namespace ringside
