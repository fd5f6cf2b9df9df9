#include "analyze/bind_query.h"

#include <fmt/format.h>

#include <list>

#include "analyze/bind_expr.h"
#include "analyze/bind_select.h"
#include "analyze/cast.h"
#include "analyze/coercion.h"
#include "analyze/comparison.h"
#include "base/text.h"

namespace silt {
namespace {

Relation BindValues(const sql::Values& values, const Scope& outer,
                    const DefaultProvider& defaults) {
  const size_t width = values.rows[0].size();
  std::vector<Type> types(width);
  std::vector<Exprs> rows;
  for (const std::vector<sql::ExprPtr>& row : values.rows) {
    if (row.size() != width) {
      throw Error("INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
                  fmt::format("Row {} of VALUES has {} values, but the first has {}.",
                              rows.size() + 1, row.size(), width),
                  {}, row[0]->position);
    }
    Exprs& bound = rows.emplace_back();
    for (size_t i = 0; i < width; ++i) {
      const bool is_default = defaults && row[i]->kind == sql::Expr::Kind::kDefault;
      bound.push_back(is_default ? defaults(i, "") : BindScalar(*row[i], outer, "VALUES"));
      const std::optional<Type> wider = WiderType(types[i], bound[i]->type, false);
      if (!wider) {
        throw Error("INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE",
                    fmt::format("Column {} of VALUES holds both {} and {}.", i + 1,
                                types[i].ToSql(), bound[i]->type.ToSql()),
                    "Write a column's values in one way, or cast them.", row[i]->position);
      }
      types[i] = *wider;
    }
  }
  Relation relation;
  const CastOptions options{outer.environment.zone()};
  for (size_t i = 0; i < width; ++i) {
    for (Exprs& row : rows) row[i] = Cast(row[i], types[i], options);
    relation.columns.push_back({fmt::format("col{}", i + 1), NewColumn(types[i])});
  }
  relation.plan = Values(std::move(rows), relation.exprs());
  return relation;
}

Relation BindSetOperation(const sql::SetOperation& operation, const Scope& outer) {
  std::vector<Relation> inputs;
  Schema schema;
  for (const sql::QueryPtr& query : operation.inputs) {
    const Schema next = inputs.emplace_back(BindQuery(*query, outer)).schema();
    if (inputs.size() == 1) schema = next;
    if (next.size() != schema.size()) {
      throw Error("NUM_COLUMNS_MISMATCH",
                  fmt::format("This query has {} columns, but the one it is combined with has {}.",
                              next.size(), schema.size()),
                  {}, query->position);
    }
    for (size_t i = 0; i < schema.size(); ++i) {
      const std::optional<Type> wider = WiderType(schema[i].type, next[i].type);
      if (!wider) {
        throw Error("INCOMPATIBLE_COLUMN_TYPE",
                    fmt::format("Column {} is {} here, but {} before.", i + 1, next[i].type.ToSql(),
                                schema[i].type.ToSql()),
                    "Columns are combined by position. Cast one of them.", query->position);
      }
      schema[i].type = *wider;
    }
  }
  if (operation.op != sql::SetOperator::kUnion || !operation.all)
    RequireNoVariant(Type::Struct(schema), "a set operation",
                     "UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE");
  Relation result;
  for (const Field& field : schema) result.columns.push_back({field.name, NewColumn(field.type)});
  Plan plan{Plan::SetOperation{operation.op, operation.all}, {}, result.exprs()};
  for (const Relation& input : inputs) {
    Exprs cast = input.exprs();
    for (size_t i = 0; i < cast.size(); ++i)
      cast[i] = Cast(cast[i], schema[i].type, {outer.environment.zone()});
    plan.inputs.push_back(Project(input.plan, std::move(cast)));
  }
  result.plan = Share(std::move(plan));
  return result;
}

Relation BindBody(const sql::Query& query, const Scope& outer, const DefaultProvider& defaults) {
  if (const auto* select = std::get_if<sql::Select>(&query.body))
    return BindSelect(*select, query, outer, defaults);
  Relation body;
  if (const auto* values = std::get_if<sql::Values>(&query.body)) {
    body = BindValues(*values, outer, defaults);
  } else if (const auto* operation = std::get_if<sql::SetOperation>(&query.body)) {
    body = BindSetOperation(*operation, outer);
  } else {
    body = BindQuery(*std::get<sql::QueryPtr>(query.body), outer, defaults);
  }
  return OrderAndLimit(std::move(body), query, outer);
}

}  // namespace

Relation BindQuery(const sql::Query& query, const Scope& outer, const DefaultProvider& defaults) {
  Scope scope = outer;
  scope.windows = {};
  std::list<CommonTableScope> tables;
  Plan::With with;
  std::vector<PlanPtr> inputs;
  for (const sql::CommonTable& table : query.with) {
    if (std::ranges::any_of(tables, [&](const auto& earlier) {
          return EqualsIgnoreCase(earlier.name, table.name);
        })) {
      throw Error("DUPLICATED_CTE_NAMES", fmt::format("WITH defines {} twice.", table.name), {},
                  table.query->position);
    }
    Relation definition = WithPosition(table.query->position, [&] {
      return RenameColumns(BindQuery(*table.query, scope), table.column_aliases);
    });
    inputs.push_back(definition.plan);
    with.tables.push_back(NewId());
    scope.common_tables = &tables.emplace_back(table.name, with.tables.back(),
                                               std::move(definition), scope.common_tables);
  }
  Relation result = WithPosition(query.position, [&] { return BindBody(query, scope, defaults); });
  if (inputs.empty()) return result;
  inputs.push_back(result.plan);
  result.plan = Share({std::move(with), std::move(inputs), result.plan->output});
  return result;
}

Relation RenameColumns(Relation relation, const sql::Name& aliases) {
  if (!aliases.empty() && aliases.size() != relation.columns.size()) {
    throw Error("ASSIGNMENT_ARITY_MISMATCH", fmt::format("There are {} names for {} columns.",
                                                         aliases.size(), relation.columns.size()));
  }
  for (size_t i = 0; i < aliases.size(); ++i) relation.columns[i].name = aliases[i];
  return relation;
}

}  // namespace silt
