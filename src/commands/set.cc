#include "commands/result_rows.h"
#include "commands/statements.h"

namespace silt {

Result Execute(StatementRun& run, const sql::Set& set) {
  Resources& resources = run.workspace().resources();
  std::vector<std::vector<Value>> rows;
  if (set.verbose) {
    for (const SettingSpec& spec : AllSettings()) {
      rows.push_back({std::string(spec.name),
                      resources.settings().Find(spec.name).value_or("<undefined>"),
                      std::string(spec.description)});
    }
    return ResultOf(TextColumns({"key", "value", "meaning"}), rows);
  }
  if (set.value) {
    Settings settings = resources.settings();
    if (std::optional<std::string> notice = settings.Set(set.name, *set.value))
      run.notices().push_back(*std::move(notice));
    resources.Configure(std::move(settings));
    return NoRows();
  }
  if (set.name.empty()) {
    for (const auto& [name, value] : resources.settings().explicit_values())
      rows.push_back({name, value});
  } else {
    rows.push_back({set.name, resources.settings().Show(set.name).value_or("<undefined>")});
  }
  return ResultOf(TextColumns({"key", "value"}), rows);
}

Result Execute(StatementRun& run, const sql::Reset& reset) {
  Resources& resources = run.workspace().resources();
  Settings settings = reset.name.empty() ? Settings() : resources.settings();
  if (!reset.name.empty()) settings.Reset(reset.name);
  resources.Configure(std::move(settings));
  return NoRows();
}

}  // namespace silt
