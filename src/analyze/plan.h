#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analyze/expr.h"
#include "sql/ast.h"

namespace silt {

// Rows that come from outside the query. The engine knows the kinds.
class Source {
 public:
  virtual ~Source() = default;
  virtual const Schema& schema() const = 0;
  // For EXPLAIN.
  virtual std::string Describe() const = 0;
  // The number of rows, if it is known without reading them.
  virtual std::optional<int64_t> CountRows() const { return std::nullopt; }
};

struct SortKey {
  ExprPtr expr;
  bool ascending = true;
  bool nulls_first = true;

  std::string Direction() const {
    return std::string(ascending ? " ASC" : " DESC") +
           (nulls_first ? " NULLS FIRST" : " NULLS LAST");
  }
};

// A typed relational operator. Each mentions only its inputs' columns and, inside a subquery, those
// of the queries around it.
struct Plan {
  struct Scan {
    std::shared_ptr<const Source> source;
  };
  struct Values {
    std::vector<Exprs> rows;
  };
  struct Range {
    int64_t start, end, step;
  };
  struct Project {
    Exprs exprs;
  };
  struct Filter {
    ExprPtr condition;
  };
  struct Join {
    sql::JoinKind kind;
    ExprPtr condition;
  };
  // Its output is the keys, which are columns of its input, and then the aggregates.
  struct Aggregate {
    Exprs keys;
    std::vector<Exprs> grouping_sets;  // Empty: just the keys.
    Exprs aggregates;
  };
  struct Order {
    std::vector<SortKey> keys;
    std::optional<int64_t> limit;
    int64_t offset = 0;
  };
  struct SetOperation {
    sql::SetOperator op;
    bool all;
  };
  // Its inputs are the common tables that have these ids, and then the query that uses them.
  struct With {
    std::vector<ColumnId> tables;
  };
  struct CommonTableScan {
    ColumnId table;
  };

  std::variant<Scan, Values, Range, Project, Filter, Join, Aggregate, Order, SetOperation, With,
               CommonTableScan>
      node;
  std::vector<PlanPtr> inputs;
  Exprs output;  // Columns.

  template <typename Node>
  const Node* As() const {
    return std::get_if<Node>(&node);
  }
};

// A column, or an expression of columns, under the name that a query knows it by.
struct NamedExpr {
  std::string name;
  ExprPtr expr;
  sql::Name qualifier;
  // Reachable by its qualified name only, and not part of a bare *.
  bool hidden = false;
  // A table's _metadata, which no * includes.
  bool is_metadata = false;
};

struct Relation {
  PlanPtr plan;
  std::vector<NamedExpr> columns;

  Schema schema() const;
  Exprs exprs() const;
  Relation Qualified(const sql::Name& qualifier) const;
};

Relation Unnamed(PlanPtr plan, const Exprs& exprs);
PlanPtr Share(Plan plan);
Exprs NewColumnsLike(const Exprs& exprs);

PlanPtr OneRow();
PlanPtr Values(std::vector<Exprs> rows, Exprs output);
Relation ScanOf(std::shared_ptr<const Source> source);
PlanPtr Filter(PlanPtr input, ExprPtr condition);
PlanPtr Join(sql::JoinKind kind, PlanPtr left, PlanPtr right, ExprPtr condition);
PlanPtr Aggregate(PlanPtr input, Plan::Aggregate aggregate);
PlanPtr Distinct(const PlanPtr& input);
// The relations' columns have the same types. The result has the names of the first.
Relation UnionAll(const std::vector<Relation>& parts);
ExprPtr CountRowsAggregate();

// Over rows of literals it is computed here if it can be, so that no engine has to start.
PlanPtr Project(PlanPtr input, Exprs exprs);
// A relation whose plan's output is exactly `columns`.
Relation Select(PlanPtr input, std::vector<NamedExpr> columns);
// Appends a column to `plan` for each of `exprs`, and returns those columns.
Exprs Extend(PlanPtr& plan, const Exprs& exprs);
// The same for one column that has been made already.
PlanPtr WithColumn(const PlanPtr& plan, const ExprPtr& column, const ExprPtr& value);

// Whether the plan's rows come in an order that the query asked for.
bool IsOrdered(const Plan& plan);

}  // namespace silt
