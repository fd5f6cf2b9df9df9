#include "analyze/describe_plan.h"

#include <fmt/format.h>

#include "base/overloaded.h"

namespace silt {
namespace {

std::string Label(const Plan& plan) {
  static constexpr const char* kJoins[] = {"Inner",      "Left outer", "Right outer",
                                           "Full outer", "Semi",       "Anti"};
  static constexpr const char* kSetOperators[] = {"Union", "Intersect", "Except"};
  return std::visit<std::string>(
      Overloaded{[](const Plan::Scan& scan) { return "Scan " + scan.source->Describe(); },
                 [](const Plan::Values& values) {
                   return fmt::format("Values, {} rows", values.rows.size());
                 },
                 [](const Plan::Range& range) {
                   return fmt::format("Range {} to {} by {}", range.start, range.end, range.step);
                 },
                 [](const Plan::Project& project) {
                   return fmt::format("Project {} columns", project.exprs.size());
                 },
                 [](const Plan::Filter&) { return "Filter"; },
                 [](const Plan::Join& join) {
                   return fmt::format("{} join", kJoins[static_cast<int>(join.kind)]);
                 },
                 [](const Plan::Aggregate& aggregate) {
                   return fmt::format("Aggregate {} values by {} keys", aggregate.aggregates.size(),
                                      aggregate.keys.size());
                 },
                 [](const Plan::Order& order) {
                   return order.limit ? fmt::format("First {} rows by {} keys", *order.limit,
                                                    order.keys.size())
                                      : "Sort";
                 },
                 [](const Plan::SetOperation& operation) {
                   return fmt::format("{}{}", kSetOperators[static_cast<int>(operation.op)],
                                      operation.all ? " all" : "");
                 },
                 [](const Plan::With&) { return "With"; },
                 [](const Plan::CommonTableScan&) { return "Scan a table of WITH"; }},
      plan.node);
}

void Append(const Plan& plan, size_t depth, std::string& text) {
  text += fmt::format("{}{:{}}{}", depth > 0 ? "\n" : "", "", 2 * depth, Label(plan));
  for (const PlanPtr& input : plan.inputs) Append(*input, depth + 1, text);
}

}  // namespace

std::string DescribePlan(const Plan& plan) {
  std::string text;
  Append(plan, 0, text);
  return text;
}

}  // namespace silt
