#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "functions/kernel.h"
#include "schema/type.h"
#include "schema/value.h"

namespace silt {

struct Expr;
struct Plan;
using ExprPtr = std::shared_ptr<const Expr>;
using PlanPtr = std::shared_ptr<const Plan>;
using Exprs = std::vector<ExprPtr>;

// Unique in the process, so a column means the same wherever it is mentioned.
using ColumnId = int64_t;
ColumnId NewId();

// What an expression has in it, at any depth.
enum ExprTrait : uint8_t {
  kHasColumn = 1,
  kHasAggregate = 2,
  kHasWindow = 4,
  kHasSubquery = 8,
  kHasGenerator = 16,
  kIsVolatile = 32,
  kHasVariable = 64,  // Outside any lambda.
};

// An expression with every name resolved, Spark's type on every node and every coercion explicit.
//
// The engine is told how to compute a node by `sql`, a fragment of its own dialect in which $0, $1
// and so on stand for the arguments, $* for all of them and $Q for its
// subquery. Users' text never gets into a fragment: it is a literal argument.
struct Expr {
  enum class Kind {
    kLiteral,   // value. One of a nested type is always NULL.
    kColumn,    // id
    kVariable,  // id: a lambda's parameter
    kLambda,    // args: the variables, then the body
    kSql,
    kKernel,
    kAggregate,  // sql
    kWindow,     // sql
  };

  Kind kind;
  Type type;
  // The operation, for those who look for one: "=", "and", "cast", "field".
  std::string name;
  std::string sql;
  Exprs args;
  Value value;
  ColumnId id = 0;
  std::shared_ptr<const Kernel> kernel;
  TimeZone zone;
  PlanPtr subquery;
  uint8_t traits = 0;
  // The number of nodes, counting a shared one wherever it occurs.
  int64_t size = 1;
  // For a literal: whether it stands in the text, which gives an integer the fewest decimal digits.
  bool written = false;
  // For a CHAR(n) column: n. Comparisons pad to it.
  int char_length = 0;

  bool is_literal() const { return kind == Kind::kLiteral; }
  bool is_null() const { return is_literal() && IsNull(value); }
  bool has(uint8_t wanted) const { return (traits & wanted) != 0; }
  bool is_constant() const { return traits == 0; }
};

// Shares a node, after adding its arguments' traits to its own.
ExprPtr Finish(Expr node);

ExprPtr Literal(Value value, Type type);
ExprPtr NullOf(Type type);
ExprPtr TextLiteral(std::string text);
ExprPtr IntLiteral(int64_t number, TypeKind kind = TypeKind::kInteger);
ExprPtr BoolLiteral(bool truth);
ExprPtr NewColumn(Type type, int char_length = 0);
ExprPtr NewVariable(Type type);
ExprPtr Lambda(Exprs variables, ExprPtr body);

ExprPtr Sql(std::string sql, Exprs args, Type type, std::string name = {});

// Literal arguments give a literal, unless the kernel fails: the call may never be reached.
ExprPtr CallKernel(std::string name, Kernel kernel, Exprs args, Type type,
                   const TimeZone& zone = {});

// Runs a kernel node whose arguments are all literals. Throws what the kernel throws.
Value RunKernel(const Expr& call);

// Whether two expressions are sure to have the same value.
bool SameExpr(const Expr& a, const Expr& b);

// Whether `part` itself, or the column that it is, occurs in `expr`.
bool Mentions(const Expr& expr, const Expr& part);

// Replaces each outermost node for which `replace` returns one. Constants fold again.
ExprPtr Rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);

// The body of a bound lambda, with `values` in place of its parameters.
ExprPtr ApplyLambda(const ExprPtr& lambda, const Exprs& values);

}  // namespace silt
