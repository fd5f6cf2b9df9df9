#include "analyze/expr.h"

#include <algorithm>
#include <atomic>
#include <map>

namespace silt {
namespace {

using enum Expr::Kind;

constexpr int64_t kMaxSize = 1'000'000;

ExprPtr FoldConstant(Expr call) {
  const Kernel& kernel = *call.kernel;
  const auto is_null = [](const ExprPtr& arg) { return arg->is_null(); };
  const auto is_literal = [](const ExprPtr& arg) { return arg->is_literal(); };
  if (kernel.is_volatile || !std::ranges::all_of(call.args, is_literal))
    return Finish(std::move(call));
  if (!kernel.sees_nulls && std::ranges::any_of(call.args, is_null)) return NullOf(call.type);
  try {
    if (kernel.scalar) return Literal(RunKernel(call), call.type);
  } catch (const Error&) {
    // The engine raises it again if a row gets this far.
  }
  return Finish(std::move(call));
}

bool Same(const Expr& a, const Expr& b, std::map<ColumnId, ColumnId>& variables) {
  if (&a == &b) return true;
  if (a.kind != b.kind || a.name != b.name || a.sql != b.sql || a.type != b.type ||
      a.args.size() != b.args.size() || a.subquery != b.subquery || a.has(kIsVolatile)) {
    return false;
  }
  if (a.kind == kVariable) return variables.emplace(a.id, b.id).first->second == b.id;
  if (a.id != b.id || CompareValues(a.value, b.value) != 0) return false;
  return std::ranges::equal(
      a.args, b.args, [&](const ExprPtr& x, const ExprPtr& y) { return Same(*x, *y, variables); });
}

// What a node has by itself, whatever its arguments are.
uint8_t OwnTraits(const Expr& node) {
  if (node.kind == kColumn) return kHasColumn;
  if (node.kind == kVariable) return kHasVariable;
  if (node.kind == kAggregate) return kHasAggregate;
  if (node.kind == kWindow) return kHasWindow;
  if (node.subquery) return kHasSubquery;
  if (node.name == "generator") return kHasGenerator;
  return node.kernel && node.kernel->is_volatile ? kIsVolatile : 0;
}

}  // namespace

ColumnId NewId() {
  static std::atomic<ColumnId> last = 0;
  return ++last;
}

ExprPtr Finish(Expr node) {
  node.traits = OwnTraits(node);
  node.size = 1;
  for (const ExprPtr& arg : node.args) {
    node.traits |= arg->traits;
    node.size += arg->size;
  }
  if (node.size > kMaxSize) {
    throw Error("FAILED_TO_PARSE_TOO_COMPLEX",
                "An expression expands to more than a million operations.",
                "Compute its parts as columns of a subquery.");
  }
  if (node.kind == kLambda) node.traits &= ~kHasVariable;
  return std::make_shared<Expr>(std::move(node));
}

ExprPtr Literal(Value value, Type type) {
  return Finish({.kind = kLiteral, .type = std::move(type), .value = std::move(value)});
}

ExprPtr NullOf(Type type) { return Literal({}, std::move(type)); }
ExprPtr TextLiteral(std::string text) { return Literal(std::move(text), TypeKind::kString); }
ExprPtr IntLiteral(int64_t number, TypeKind kind) { return Literal(number, kind); }
ExprPtr BoolLiteral(bool truth) { return Literal(truth, TypeKind::kBoolean); }

ExprPtr NewColumn(Type type, int char_length) {
  return Finish(
      {.kind = kColumn, .type = std::move(type), .id = NewId(), .char_length = char_length});
}

ExprPtr NewVariable(Type type) {
  return Finish({.kind = kVariable, .type = std::move(type), .id = NewId()});
}

ExprPtr Lambda(Exprs variables, ExprPtr body) {
  const Type type = body->type;
  variables.push_back(std::move(body));
  return Finish({.kind = kLambda, .type = type, .args = std::move(variables)});
}

ExprPtr Sql(std::string sql, Exprs args, Type type, std::string name) {
  return Finish({kSql, std::move(type), std::move(name), std::move(sql), std::move(args)});
}

ExprPtr CallKernel(std::string name, Kernel kernel, Exprs args, Type type, const TimeZone& zone) {
  return FoldConstant({.kind = kKernel,
                       .type = std::move(type),
                       .name = std::move(name),
                       .args = std::move(args),
                       .kernel = std::make_shared<Kernel>(std::move(kernel)),
                       .zone = zone});
}

Value RunKernel(const Expr& call) {
  KernelTypes types{{}, call.type, call.zone};
  std::vector<ValueView> values;
  for (const ExprPtr& arg : call.args) {
    types.arguments.push_back(arg->type);
    values.push_back(ViewOf(arg->value));
  }
  return call.kernel->scalar(Row(types, values));
}

bool SameExpr(const Expr& a, const Expr& b) {
  std::map<ColumnId, ColumnId> variables;
  return Same(a, b, variables);
}

bool Mentions(const Expr& expr, const Expr& part) {
  return &expr == &part || (part.kind == kColumn && expr.id == part.id) ||
         std::ranges::any_of(expr.args, [&](const ExprPtr& arg) { return Mentions(*arg, part); });
}

ExprPtr Rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  if (ExprPtr replacement = replace(expr)) return replacement;
  Exprs args;
  for (const ExprPtr& arg : expr->args) args.push_back(Rewrite(arg, replace));
  if (args == expr->args) return expr;
  Expr node = *expr;
  node.args = std::move(args);
  return node.kind == kKernel ? FoldConstant(std::move(node)) : Finish(std::move(node));
}

ExprPtr ApplyLambda(const ExprPtr& lambda, const Exprs& values) {
  return Rewrite(lambda->args.back(), [&](const ExprPtr& part) -> ExprPtr {
    const auto parameter = std::find(lambda->args.begin(), lambda->args.end() - 1, part);
    return parameter == lambda->args.end() - 1 ? nullptr : values[parameter - lambda->args.begin()];
  });
}

}  // namespace silt
