#include "base/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "base/datetime.h"
#include "base/internal_error.h"
#include "base/text.h"

namespace silt {
namespace {

constexpr std::string_view kPropertyDefaults = "spark.databricks.delta.properties.defaults.";

const SettingSpec* FindSpec(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const SettingSpec*> by_name;
    for (const SettingSpec& spec : AllSettings()) by_name[spec.name] = &spec;
    return by_name;
  }();
  if (const auto exact = kByName.find(name); exact != kByName.end()) return exact->second;
  for (const SettingSpec& spec : AllSettings()) {
    if (EqualsIgnoreCase(spec.name, name)) return &spec;
  }
  return nullptr;
}

const SettingSpec& KnownSpec(std::string_view name) {
  if (const SettingSpec* spec = FindSpec(name)) return *spec;
  throw InternalError(fmt::format("There is no setting {}.", name));
}

// The name under which a setting that the user typed is kept.
std::string StoredName(std::string_view name) {
  if (const SettingSpec* spec = FindSpec(name)) return std::string(spec->name);
  if (name.starts_with(kPropertyDefaults) || IsIgnoredSparkSetting(name)) return std::string(name);
  std::vector<std::string> names;
  for (const SettingSpec& spec : AllSettings()) names.emplace_back(spec.name);
  throw Error("SQL_CONF_NOT_FOUND", fmt::format("There is no setting {}.", name),
              DidYouMean(name, names, "SET -v lists the settings."));
}

std::optional<int64_t> ParseAmount(SettingKind kind, std::string_view text) {
  if (kind == SettingKind::kBytes) return ParseByteSize(text);
  if (kind == SettingKind::kMebibytes) return ParseByteSize(text, 1 << 20);
  return ParseNumber<int64_t>(text);
}

// The value as it is kept. Throws unless it suits the setting.
std::string Normalize(const SettingSpec& spec, std::string_view value) {
  const auto require = [&](bool valid, std::string_view expected) {
    if (valid) return;
    throw Error(std::string(spec.error_class),
                fmt::format("'{}' is not a valid value for {}.", value, spec.name),
                fmt::format("It takes {}.", expected));
  };
  switch (spec.kind) {
    case SettingKind::kBoolean:
      require(ParseBoolean(value).has_value(), "true or false");
      return ToLower(value);
    case SettingKind::kCount:
      require(ParseAmount(spec.kind, value) >= 0, "a whole number that is not negative");
      break;
    case SettingKind::kPositive:
      require(ParseAmount(spec.kind, value) > 0, "a whole number above 0");
      break;
    case SettingKind::kBytes:
    case SettingKind::kMebibytes:
      require(ParseAmount(spec.kind, value) > 0, "a size above 0, such as 128m or 1GB");
      break;
    case SettingKind::kRatio: {
      const double ratio = ParseNumber<double>(value).value_or(-1);
      require(ratio >= 0 && ratio <= 1, "a number from 0 to 1");
      break;
    }
    case SettingKind::kChoice: {
      const std::vector<std::string> choices = Split(spec.choices, '|');
      const std::optional<size_t> chosen = IndexIgnoreCase(choices, value);
      require(chosen.has_value(), fmt::format("{}", fmt::join(choices, " or ")));
      return choices[*chosen];
    }
    case SettingKind::kTimeZone:
      require(TimeZone::Find(value).has_value(), "a zone such as UTC, Asia/Shanghai or +08:00");
      break;
    case SettingKind::kText:
      break;
  }
  return std::string(value);
}

}  // namespace

std::optional<std::string> Settings::Set(std::string_view name, std::string_view value) {
  const SettingSpec* spec = FindSpec(name);
  const std::string stored_name = StoredName(name);
  values_[stored_name] = spec ? Normalize(*spec, Trim(value)) : std::string(value);
  if (spec || !IsIgnoredSparkSetting(name)) return std::nullopt;
  return fmt::format("{} tunes Spark and has no effect in Silt.", name);
}

void Settings::Reset(std::string_view name) { values_.erase(StoredName(name)); }

bool Settings::IsSet(std::string_view name) const { return values_.contains(KnownSpec(name).name); }

std::optional<std::string> Settings::Find(std::string_view name) const {
  const SettingSpec& spec = KnownSpec(name);
  if (const auto set = values_.find(spec.name); set != values_.end()) return set->second;
  if (spec.default_value.empty()) return std::nullopt;
  return std::string(spec.default_value);
}

std::optional<bool> Settings::FindBool(std::string_view name) const {
  const std::optional<std::string> value = Find(name);
  return value ? ParseBoolean(*value) : std::nullopt;
}

std::optional<int64_t> Settings::FindInt(std::string_view name) const {
  const std::optional<std::string> value = Find(name);
  return value ? ParseAmount(KnownSpec(name).kind, *value) : std::nullopt;
}

double Settings::GetDouble(std::string_view name) const {
  return ParseNumber<double>(Get(name)).value();
}

std::optional<std::string> Settings::Show(std::string_view name) const {
  if (const auto set = values_.find(StoredName(name)); set != values_.end()) return set->second;
  return FindSpec(name) ? Find(name) : std::nullopt;
}

std::map<std::string, std::string> Settings::DefaultTableProperties() const {
  std::map<std::string, std::string> properties;
  for (const auto& [name, value] : values_) {
    if (name.starts_with(kPropertyDefaults)) {
      properties["delta." + name.substr(kPropertyDefaults.size())] = value;
    }
  }
  return properties;
}

std::optional<int64_t> ParseByteSize(std::string_view text, int64_t bare_unit) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<long double> count = ParseNumber<long double>(text.substr(0, digits));
  const std::string unit = ToLower(Trim(text.substr(digits)));
  int64_t unit_bytes = bare_unit;
  if (!unit.empty()) {
    const size_t power = std::string_view("bkmgt").find(unit[0]);
    const std::string rest = unit.substr(1);
    const bool known = rest.empty() || (power > 0 && (rest == "b" || rest == "ib"));
    if (power == std::string_view::npos || !known) return std::nullopt;
    unit_bytes = int64_t{1} << (10 * power);
  }
  if (!count || *count * unit_bytes > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(*count * unit_bytes);
}

}  // namespace silt
