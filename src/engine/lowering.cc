#include "engine/lowering.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "base/text.h"
#include "engine/module.h"
#include "engine/sources.h"

namespace silt {
namespace {

using Kind = Expr::Kind;

// A longer argument is not pasted into a fragment twice, or nesting would double the text each
// time.
constexpr size_t kLongestRepeatedArgument = 1000;

std::string NameOf(const Expr& column) { return fmt::format("v{}", column.id); }

template <typename Items, typename Spell>
std::string List(const Items& items, Spell spell, std::string_view separator = ", ") {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator).append(spell(item));
  return text;
}

std::string Names(const Exprs& columns) {
  return List(columns, [](const ExprPtr& column) { return NameOf(*column); });
}

// Calls `visit` with each stretch of a fragment, and the placeholder after it ("" at the end).
void SplitFragment(std::string_view sql, const auto& visit) {
  for (size_t at = sql.find('$'); at != sql.npos; at = sql.find('$')) {
    const size_t length =
        IsDigit(sql[at + 1])
            ? std::ranges::find_if_not(sql.substr(at + 1), IsDigit) - sql.begin() - at - 1
            : 1;
    visit(sql.substr(0, at), sql.substr(at + 1, length));
    sql.remove_prefix(at + 1 + length);
  }
  visit(sql, std::string_view());
}

// Every column has a name of its own, so queries nest without qualifiers.
class Lowering {
 public:
  explicit Lowering(EngineStatement& statement) : statement_(statement) {}

  std::string Query(const Plan& plan) {
    return std::visit([&](const auto& node) { return Node(node, plan); }, plan.node);
  }

 private:
  std::string Expression(const Expr& expr) {
    switch (expr.kind) {
      case Kind::kLiteral:
        return LowerLiteral(expr.value, expr.type);
      case Kind::kColumn:
      case Kind::kVariable:
        return NameOf(expr);
      case Kind::kLambda:
        return fmt::format("lambda {}: {}", Names({expr.args.begin(), expr.args.end() - 1}),
                           Expression(*expr.args.back()));
      case Kind::kKernel:
        return KernelCall(expr);
      default:
        break;
    }
    // The analyzer has chosen the type. DuckDB drops the cast where it agrees.
    const bool needs_cast = !expr.type.is(TypeKind::kBoolean) || expr.name == "cast";
    return needs_cast ? fmt::format("CAST({} AS {})", Fragment(expr), LowerType(expr.type))
                      : "(" + Fragment(expr) + ")";
  }

  std::string Expressions(const Exprs& exprs) {
    return List(exprs, [&](const ExprPtr& expr) { return Expression(*expr); });
  }

  std::string KernelCall(const Expr& call) {
    std::string& start = kernel_calls_[call.kernel.get()];
    if (start.empty()) {
      KernelTypes types{{}, call.type, call.zone};
      for (const ExprPtr& arg : call.args) types.arguments.push_back(arg->type);
      start = statement_.AddKernel(call.kernel, std::move(types));
    }
    return start + (call.args.empty() ? "" : ", ") + Expressions(call.args) + ")";
  }

  std::string Fragment(const Expr& expr) {
    std::vector<std::string> args;
    for (const ExprPtr& arg : expr.args) args.push_back(Expression(*arg));
    const std::vector<std::pair<std::string, std::string>> bindings =
        NameRepeatedArguments(expr, args);
    std::string text;
    SplitFragment(expr.sql, [&](std::string_view stretch, std::string_view placeholder) {
      text += stretch;
      if (placeholder == "*") text += fmt::format("{}", fmt::join(args, ", "));
      if (placeholder == "Q") text += "(" + Query(*expr.subquery) + ")";
      if (const auto index = ParseNumber<size_t>(placeholder)) text += args[*index];
    });
    for (const auto& [name, value] : bindings)
      text = fmt::format("list_transform([{}], lambda {}: {})[1]", value, name, text);
    return text;
  }

  // Replaces by a variable each argument that must be computed only once, and returns their values.
  static std::vector<std::pair<std::string, std::string>> NameRepeatedArguments(
      const Expr& expr, std::vector<std::string>& args) {
    std::vector<std::pair<std::string, std::string>> bindings;
    if (expr.kind != Kind::kSql || expr.has(kHasSubquery | kHasGenerator)) return bindings;
    std::vector<int> uses(args.size());
    SplitFragment(expr.sql, [&](std::string_view, std::string_view placeholder) {
      if (const auto index = ParseNumber<size_t>(placeholder)) ++uses[*index];
    });
    for (size_t i = 0; i < args.size(); ++i) {
      const bool costly =
          expr.args[i]->has(kIsVolatile) || args[i].size() > kLongestRepeatedArgument;
      if (uses[i] < 2 || !costly || expr.args[i]->kind == Kind::kLambda) continue;
      const std::string name = fmt::format("v{}", NewId());
      bindings.emplace_back(name, std::exchange(args[i], name));
    }
    return bindings;
  }

  std::string Input(const Plan& plan, size_t i = 0) { return "(" + Query(*plan.inputs[i]) + ")"; }

  // SQL has no rows without columns, so those get one that nothing reads.
  std::string SelectList(const Exprs& exprs, const Exprs& columns) {
    std::string text = "SELECT";
    for (size_t i = 0; i < exprs.size(); ++i)
      text +=
          fmt::format("{} {} AS {}", i > 0 ? "," : "", Expression(*exprs[i]), NameOf(*columns[i]));
    return exprs.empty() ? fmt::format("SELECT true AS v{}", NewId()) : text;
  }

  static std::string Renamed(const std::string& from_item, const Plan& plan) {
    return fmt::format("SELECT {0} FROM {1} AS t{2}({0})", Names(plan.output), from_item, NewId());
  }

  std::string Node(const Plan::Scan& scan, const Plan& plan) {
    return Renamed(static_cast<const EngineSource&>(*scan.source).Attach(statement_), plan);
  }

  std::string Node(const Plan::Values& values, const Plan& plan) {
    if (values.rows.size() == 1) return SelectList(values.rows[0], plan.output);
    if (plan.output.empty())
      return fmt::format("SELECT range AS v{} FROM range({})", NewId(), values.rows.size());
    return Renamed(
        "(VALUES " +
            List(values.rows, [&](const Exprs& row) { return "(" + Expressions(row) + ")"; }) + ")",
        plan);
  }

  static std::string Node(const Plan::Range& range, const Plan& plan) {
    return Renamed(fmt::format("range({}, {}, {})", range.start, range.end, range.step), plan);
  }

  std::string Node(const Plan::Project& project, const Plan& plan) {
    return SelectList(project.exprs, plan.output) + " FROM " + Input(plan);
  }

  std::string Node(const Plan::Filter& filter, const Plan& plan) {
    // DuckDB moves no filter that can fail below a select list, and there it could skip no files.
    const bool on_scan = std::holds_alternative<Plan::Scan>(plan.inputs[0]->node);
    const std::string rows = on_scan ? Query(*plan.inputs[0]) : "SELECT * FROM " + Input(plan);
    return rows + " WHERE " + Condition(*filter.condition);
  }

  // An expression of which only TRUE matters. A join's keys skip files only by a bare column, so a
  // subquery's integers are narrowed to the column's type, and those that do not fit match nothing.
  std::string Condition(const Expr& expr) {
    if (expr.name == "and") {
      return "(" +
             List(expr.args, [&](const ExprPtr& term) { return Condition(*term); }, " AND ") + ")";
    }
    const Expr* cast = expr.name == "in_subquery" ? expr.args[0].get() : nullptr;
    const bool widens = cast != nullptr && cast->kind == Kind::kSql && cast->name == "cast" &&
                        cast->type.is_integral() && cast->args[0]->type.is_integral();
    if (!widens) return Expression(expr);
    return fmt::format("({} IN (SELECT TRY_CAST({} AS {}) FROM ({})))", Expression(*cast->args[0]),
                       NameOf(*expr.subquery->output[0]), LowerType(cast->args[0]->type),
                       Query(*expr.subquery));
  }

  std::string Node(const Plan::Join& join, const Plan& plan) {
    static constexpr const char* kKinds[] = {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"};
    const bool is_cross =
        join.kind == sql::JoinKind::kInner && join.condition->value == Value(true);
    if (is_cross) return fmt::format("SELECT * FROM {}, {}", Input(plan, 0), Input(plan, 1));
    return fmt::format("SELECT * FROM {} {} JOIN {} ON {}", Input(plan, 0),
                       kKinds[static_cast<int>(join.kind)], Input(plan, 1),
                       Expression(*join.condition));
  }

  std::string Node(const Plan::Aggregate& aggregate, const Plan& plan) {
    Exprs exprs = aggregate.keys;
    exprs.insert(exprs.end(), aggregate.aggregates.begin(), aggregate.aggregates.end());
    const std::string query = SelectList(exprs, plan.output) + " FROM " + Input(plan);
    if (aggregate.grouping_sets.empty())
      return aggregate.keys.empty() ? query : query + " GROUP BY " + Names(aggregate.keys);
    return fmt::format(
        "{} GROUP BY GROUPING SETS ({})", query,
        List(aggregate.grouping_sets, [](const Exprs& set) { return "(" + Names(set) + ")"; }));
  }

  std::string Node(const Plan::Order& order, const Plan& plan) {
    std::string query = "SELECT * FROM " + Input(plan);
    if (!order.keys.empty())
      query += " ORDER BY " + List(order.keys, [](const SortKey& key) {
                 return NameOf(*key.expr) + key.Direction();
               });
    if (order.limit) query += fmt::format(" LIMIT {}", *order.limit);
    if (order.offset > 0) query += fmt::format(" OFFSET {}", order.offset);
    return query;
  }

  std::string Node(const Plan::SetOperation& operation, const Plan& plan) {
    static constexpr const char* kOperators[] = {" UNION ", " INTERSECT ", " EXCEPT "};
    const std::string separator =
        std::string(kOperators[static_cast<int>(operation.op)]) + (operation.all ? "ALL " : "");
    return Renamed(
        "(" +
            List(
                plan.inputs, [&](const PlanPtr& input) { return "(" + Query(*input) + ")"; },
                separator) +
            ")",
        plan);
  }

  std::string Node(const Plan::With& with, const Plan& plan) {
    std::string query = "WITH";
    for (size_t i = 0; i < with.tables.size(); ++i)
      query += fmt::format("{} common{} AS {}", i > 0 ? "," : "", with.tables[i], Input(plan, i));
    return query + " SELECT * FROM " + Input(plan, with.tables.size());
  }

  static std::string Node(const Plan::CommonTableScan& scan, const Plan& plan) {
    return Renamed(fmt::format("common{}", scan.table), plan);
  }

  EngineStatement& statement_;
  std::map<const Kernel*, std::string> kernel_calls_;
};

}  // namespace

std::string Lower(const Plan& plan, EngineStatement& statement) {
  return Lowering(statement).Query(plan);
}

std::string LowerLiteral(const Value& value, const Type& type) {
  if (IsNull(value)) return fmt::format("CAST(NULL AS {})", LowerType(type));
  if (type.is(TypeKind::kBoolean)) return std::get<bool>(value) ? "true" : "false";
  if (type.is(TypeKind::kInteger) && std::get<int64_t>(value) >= 0)
    return std::to_string(std::get<int64_t>(value));
  if (type.is(TypeKind::kTimestamp))
    return fmt::format("make_timestamptz({})", LowerLiteral(value, TypeKind::kLong));
  if (type.is(TypeKind::kDayTimeInterval))
    return fmt::format("to_microseconds({})", LowerLiteral(value, TypeKind::kLong));
  // DuckDB's parser takes neither a NUL nor, unchanged, Unicode's spaces.
  const auto is_plain = [](char c) { return c > 0; };
  if (type.is(TypeKind::kString) && !std::ranges::all_of(std::get<std::string>(value), is_plain)) {
    return fmt::format("decode({})", LowerLiteral(value, TypeKind::kBinary));
  }
  const std::string text = type.is_floating() ? fmt::format("{}", std::get<double>(value))
                                              : LoadEngineModule().value_text(value, type);
  return fmt::format("CAST('{}' AS {})", ReplaceAll(text, "'", "''"), LowerType(type));
}

std::string LowerFileList(const std::vector<std::string>& files) {
  // The readers take each name for a glob, in which a character in brackets stands for itself.
  const auto spell = [](const std::string& file) {
    std::string literal;
    for (const char c : file)
      literal += std::strchr("*?[", c) ? std::string{'[', c, ']'} : std::string{c};
    return LowerLiteral(literal, TypeKind::kString);
  };
  return "[" + List(files, spell) + "]";
}

std::string LowerType(const Type& type) {
  if (type.is(TypeKind::kArray)) return LowerType(type.element()) + "[]";
  if (type.is(TypeKind::kMap))
    return fmt::format("MAP({}, {})", LowerType(type.key()), LowerType(type.value()));
  if (!type.is(TypeKind::kStruct)) return LoadEngineModule().type_text(type);
  const auto spell = [](const Field& field) {
    return "\"" + ReplaceAll(field.name, "\"", "\"\"") + "\" " + LowerType(field.type);
  };
  return "STRUCT(" + List(type.fields(), spell) + ")";
}

}  // namespace silt
