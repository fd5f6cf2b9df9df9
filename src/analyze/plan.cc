#include "analyze/plan.h"

#include <algorithm>
#include <unordered_map>

#include "analyze/cast.h"

namespace silt {
namespace {

using Positions = std::unordered_map<ColumnId, size_t>;

Positions PositionsOf(const Exprs& columns) {
  Positions positions;
  for (size_t i = 0; i < columns.size(); ++i) positions.emplace(columns[i]->id, i);
  return positions;
}

// The literal that `expr` has for one row, or null if only the engine can tell.
ExprPtr EvaluateOn(const ExprPtr& expr, const Exprs& row, const Positions& positions) {
  if (expr->is_literal()) return expr;
  if (expr->kind == Expr::Kind::kColumn) {
    const auto position = positions.find(expr->id);
    return position != positions.end() && row[position->second]->is_literal()
               ? row[position->second]
               : nullptr;
  }
  const bool is_engine_cast = expr->kind == Expr::Kind::kSql && expr->name == "cast";
  if (expr->kind != Expr::Kind::kKernel && !is_engine_cast) return nullptr;
  Exprs args;
  for (const ExprPtr& arg : expr->args) {
    args.push_back(EvaluateOn(arg, row, positions));
    if (!args.back()) return nullptr;
  }
  ExprPtr folded = is_engine_cast ? Cast(args[0], expr->type)
                                  : CallKernel(expr->name, *expr->kernel, std::move(args),
                                               expr->type, expr->zone);
  return folded->is_literal() ? folded : nullptr;
}

std::optional<std::vector<Exprs>> EvaluateRows(const Plan& values, const Exprs& exprs) {
  const Positions positions = PositionsOf(values.output);
  std::vector<Exprs> rows;
  for (const Exprs& row : values.As<Plan::Values>()->rows) {
    Exprs& evaluated = rows.emplace_back();
    for (const ExprPtr& expr : exprs) {
      evaluated.push_back(EvaluateOn(expr, row, positions));
      if (!evaluated.back()) return std::nullopt;
    }
  }
  return rows;
}

std::optional<int64_t> KnownRowCount(const Plan& plan) {
  if (const auto* scan = plan.As<Plan::Scan>()) return scan->source->CountRows();
  const auto* project = plan.As<Plan::Project>();
  const auto multiplies = [](const ExprPtr& expr) { return expr->has(kHasGenerator); };
  if (!project || std::ranges::any_of(project->exprs, multiplies)) return std::nullopt;
  return KnownRowCount(*plan.inputs[0]);
}

}  // namespace

Schema Relation::schema() const {
  Schema schema;
  for (const NamedExpr& column : columns) schema.push_back({column.name, column.expr->type});
  return schema;
}

Exprs Relation::exprs() const {
  Exprs exprs;
  for (const NamedExpr& column : columns) exprs.push_back(column.expr);
  return exprs;
}

Relation Relation::Qualified(const sql::Name& qualifier) const {
  Relation qualified{plan};
  for (const NamedExpr& column : columns) {
    if (!column.hidden)
      qualified.columns.push_back({column.name, column.expr, qualifier, false, column.is_metadata});
  }
  return qualified;
}

Relation Unnamed(PlanPtr plan, const Exprs& exprs) {
  Relation rows{std::move(plan)};
  for (const ExprPtr& expr : exprs) rows.columns.push_back({"unnamed", expr});
  return rows;
}

PlanPtr Share(Plan plan) { return std::make_shared<Plan>(std::move(plan)); }

Exprs NewColumnsLike(const Exprs& exprs) {
  Exprs columns;
  for (const ExprPtr& expr : exprs) columns.push_back(NewColumn(expr->type, expr->char_length));
  return columns;
}

PlanPtr OneRow() { return Values({Exprs()}, {}); }

PlanPtr Values(std::vector<Exprs> rows, Exprs output) {
  return Share({Plan::Values{std::move(rows)}, {}, std::move(output)});
}

Relation ScanOf(std::shared_ptr<const Source> source) {
  Relation relation;
  for (const Field& field : source->schema())
    relation.columns.push_back({field.name, NewColumn(field.type)});
  relation.plan = Share({Plan::Scan{std::move(source)}, {}, relation.exprs()});
  return relation;
}

PlanPtr Filter(PlanPtr input, ExprPtr condition) {
  Exprs output = input->output;
  return Share({Plan::Filter{std::move(condition)}, {std::move(input)}, std::move(output)});
}

PlanPtr Join(sql::JoinKind kind, PlanPtr left, PlanPtr right, ExprPtr condition) {
  Exprs output = left->output;
  if (kind != sql::JoinKind::kSemi && kind != sql::JoinKind::kAnti) {
    output.insert(output.end(), right->output.begin(), right->output.end());
  }
  return Share({Plan::Join{kind, std::move(condition)},
                {std::move(left), std::move(right)},
                std::move(output)});
}

PlanPtr Aggregate(PlanPtr input, Plan::Aggregate aggregate) {
  Exprs output = aggregate.keys;
  for (const ExprPtr& column : NewColumnsLike(aggregate.aggregates)) output.push_back(column);
  const bool only_counts = output.size() == 1 && aggregate.keys.empty() &&
                           aggregate.grouping_sets.empty() &&
                           SameExpr(*aggregate.aggregates[0], *CountRowsAggregate());
  if (const std::optional<int64_t> count = only_counts ? KnownRowCount(*input) : std::nullopt) {
    return Values({{IntLiteral(*count, TypeKind::kLong)}}, std::move(output));
  }
  return Share({std::move(aggregate), {std::move(input)}, std::move(output)});
}

PlanPtr Distinct(const PlanPtr& input) { return Aggregate(input, {.keys = input->output}); }

Relation UnionAll(const std::vector<Relation>& parts) {
  Relation all = parts[0];
  if (parts.size() == 1) return all;
  Plan plan{Plan::SetOperation{sql::SetOperator::kUnion, true}, {}, NewColumnsLike(all.exprs())};
  for (const Relation& part : parts) plan.inputs.push_back(Project(part.plan, part.exprs()));
  for (size_t i = 0; i < all.columns.size(); ++i) all.columns[i].expr = plan.output[i];
  all.plan = Share(std::move(plan));
  return all;
}

ExprPtr CountRowsAggregate() {
  return Finish({.kind = Expr::Kind::kAggregate, .type = TypeKind::kLong, .sql = "count()"});
}

PlanPtr Project(PlanPtr input, Exprs exprs) {
  if (exprs == input->output) return input;
  // A column of the input keeps its id, so that expressions bound to it stay valid above.
  Positions unused = PositionsOf(input->output);
  Exprs output;
  for (const ExprPtr& expr : exprs) {
    const bool passes = expr->kind == Expr::Kind::kColumn && unused.erase(expr->id) > 0;
    output.push_back(passes ? expr : NewColumn(expr->type, expr->char_length));
  }
  if (input->As<Plan::Values>()) {
    if (auto rows = EvaluateRows(*input, exprs)) return Values(*std::move(rows), std::move(output));
  }
  return Share({Plan::Project{std::move(exprs)}, {std::move(input)}, std::move(output)});
}

Relation Select(PlanPtr input, std::vector<NamedExpr> columns) {
  Relation relation{nullptr, std::move(columns)};
  relation.plan = Project(std::move(input), relation.exprs());
  for (size_t i = 0; i < relation.columns.size(); ++i)
    relation.columns[i].expr = relation.plan->output[i];
  return relation;
}

Exprs Extend(PlanPtr& plan, const Exprs& exprs) {
  Exprs all = plan->output;
  all.insert(all.end(), exprs.begin(), exprs.end());
  plan = Project(plan, std::move(all));
  return {plan->output.end() - std::ssize(exprs), plan->output.end()};
}

PlanPtr WithColumn(const PlanPtr& plan, const ExprPtr& column, const ExprPtr& value) {
  Exprs exprs = plan->output;
  Exprs output = plan->output;
  exprs.push_back(value);
  output.push_back(column);
  return Share({Plan::Project{std::move(exprs)}, {plan}, std::move(output)});
}

bool IsOrdered(const Plan& plan) {
  if (const auto* order = plan.As<Plan::Order>())
    return !order->keys.empty() || IsOrdered(*plan.inputs[0]);
  const bool keeps_order =
      plan.As<Plan::Project>() || plan.As<Plan::Filter>() || plan.As<Plan::With>();
  return keeps_order && IsOrdered(*plan.inputs.back());
}

}  // namespace silt
