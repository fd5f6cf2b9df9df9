#include "analyze/functions/over_clause.h"

#include <fmt/format.h>

#include "analyze/bind_expr.h"
#include "analyze/cast.h"
#include "analyze/comparison.h"
#include "analyze/operators.h"
#include "base/text.h"

namespace silt {
namespace {

using enum TypeKind;
using Bound = sql::FrameBound::Kind;

// Builds a fragment and its arguments together.
struct Fragment {
  std::string sql;
  Exprs args;

  void Append(std::string_view before, ExprPtr arg) {
    sql += fmt::format("{}${}", before, args.size());
    args.push_back(std::move(arg));
  }

  void AppendOrder(const std::vector<sql::SortItem>& items, const Scope& scope) {
    for (const sql::SortItem& item : items) {
      Append(&item == items.data() ? " ORDER BY " : ", ", BindExpr(*item.expr, scope));
      RequireOrderable(args.back()->type, "ORDER BY");
      sql += SortKey{nullptr, item.ascending, item.nulls_first}.Direction();
    }
  }
};

sql::Window ResolveWindow(sql::Window window, const Scope& scope) {
  for (size_t steps = 0; window.base; ++steps) {
    const auto named = std::ranges::find_if(scope.windows, [&](const auto& entry) {
      return EqualsIgnoreCase(entry.first, *window.base);
    });
    if (named == scope.windows.end() || steps > scope.windows.size()) {
      throw Error("MISSING_WINDOW_SPECIFICATION",
                  fmt::format("The WINDOW clause does not define {}.", *window.base));
    }
    const sql::Window& base = named->second;
    window = {base.base, window.partition_by.empty() ? base.partition_by : window.partition_by,
              window.order_by.empty() ? base.order_by : window.order_by,
              window.frame ? window.frame : base.frame};
  }
  return window;
}

// `key` is null for a frame of rows.
ExprPtr BindDistance(const sql::Expr& syntax, const ExprPtr& key, const Scope& scope) {
  const ExprPtr distance = BindExpr(syntax, scope);
  const bool by_number =
      distance->type.is_numeric() && (!key || key->type.is_numeric() || key->type.is(kDate));
  const bool by_interval = key && key->type.is_datetime() && distance->type.is_interval();
  if (!distance->is_constant() || !(by_number || by_interval) ||
      (!key && !distance->type.is_integral())) {
    throw Error("DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE",
                "This is not a constant distance that suits the window's order.", {},
                syntax.position);
  }
  if (by_interval) return distance;
  return Cast(distance, !key ? kLong : (key->type.is(kDate) ? kInteger : key->type));
}

void AppendFrame(const sql::Window& window, const Scope& scope, Fragment& fragment) {
  const sql::Frame& frame = *window.frame;
  if (frame.start.kind > frame.end.kind)
    throw Error("DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND",
                "The frame starts after it ends.");
  if (!frame.by_rows && (frame.start.distance || frame.end.distance) &&
      window.order_by.size() != 1) {
    throw Error("DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER",
                "A RANGE frame with a distance needs exactly one ORDER BY key.");
  }
  const ExprPtr key = frame.by_rows || window.order_by.empty() ? nullptr : fragment.args.back();
  fragment.sql += frame.by_rows ? " ROWS BETWEEN " : " RANGE BETWEEN ";
  for (const sql::FrameBound* bound : {&frame.start, &frame.end}) {
    if (bound == &frame.end) fragment.sql += " AND ";
    if (bound->distance) fragment.Append("", BindDistance(*bound->distance, key, scope));
    if (bound->kind != Bound::kCurrentRow && !bound->distance) fragment.sql += "UNBOUNDED";
    fragment.sql += bound->kind == Bound::kCurrentRow
                        ? "CURRENT ROW"
                        : (bound->kind == Bound::kPreceding ? " PRECEDING" : " FOLLOWING");
  }
}

ExprPtr Over(const Call& call, const sql::Window& window, Fragment fragment, const Type& type) {
  fragment.sql += " OVER (";
  for (const sql::ExprPtr& key : window.partition_by) {
    const ExprPtr value = BindExpr(*key, call.scope);
    RequireNoVariant(value->type, "PARTITION BY");
    fragment.Append(&key == window.partition_by.data() ? "PARTITION BY " : ", ", value);
  }
  fragment.AppendOrder(window.order_by, call.scope);
  if (window.frame) AppendFrame(window, call.scope, fragment);
  for (const ExprPtr& arg : fragment.args)
    Forbid(*arg, kHasWindow | kHasGenerator, "a window function", call.syntax->position);
  return Finish(
      {Expr::Kind::kWindow, type, call.function, fragment.sql + ")", std::move(fragment.args)});
}

}  // namespace

ExprPtr CallAggregate(const Call& call, AggregateCall aggregate) {
  const sql::CallModifiers& modifiers = call.modifiers();
  Fragment fragment{std::move(aggregate.sql), std::move(aggregate.args)};
  if (modifiers.distinct) fragment.sql.insert(fragment.sql.find('(') + 1, "DISTINCT ");
  if (aggregate.takes_order) {
    fragment.sql.pop_back();
    fragment.AppendOrder(modifiers.within_group, call.scope);
    fragment.sql += ")";
  }
  Exprs conditions;
  if (aggregate.condition) conditions.push_back(aggregate.condition);
  if (modifiers.filter)
    conditions.push_back(BindCondition(*modifiers.filter, call.scope, "FILTER"));
  if (!conditions.empty()) {
    fragment.Append(" FILTER (WHERE ", And(std::move(conditions)));
    fragment.sql += ")";
  }
  if (modifiers.over)
    return Over(call, ResolveWindow(*modifiers.over, call.scope), std::move(fragment),
                aggregate.type);
  if (std::ranges::any_of(
          fragment.args, [](const ExprPtr& arg) { return arg->has(kHasAggregate | kHasWindow); })) {
    throw Error("NESTED_AGGREGATE_FUNCTION",
                "An aggregate cannot hold another aggregate or a window function.",
                "Compute the inner one in a subquery.");
  }
  return Finish({Expr::Kind::kAggregate,
                 aggregate.type,
                 {},
                 std::move(fragment.sql),
                 std::move(fragment.args)});
}

ExprPtr CallWindow(const Call& call, std::string sql) {
  const sql::CallModifiers& modifiers = call.modifiers();
  if (!modifiers.over)
    throw Error("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE",
                fmt::format("{} needs an OVER clause.", call.function));
  const sql::Window window = ResolveWindow(*modifiers.over, call.scope);
  if (window.order_by.empty()) {
    throw Error("WINDOW_FUNCTION_FRAME_NOT_ORDERED",
                fmt::format("{} needs ORDER BY in its window.", call.function));
  }
  if (modifiers.distinct || modifiers.filter || (modifiers.ignore_nulls && call.args.empty())) {
    throw Error("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
                fmt::format("{} takes only OVER.", call.function));
  }
  if (modifiers.ignore_nulls) sql.insert(sql.size() - 1, " IGNORE NULLS");
  return Over(call, window, {std::move(sql), call.args}, call.result);
}

}  // namespace silt
