#include "commands/new_rows.h"

#include <fmt/format.h>

#include "analyze/comparison.h"
#include "analyze/operators.h"
#include "base/text.h"
#include "commands/column_rules.h"
#include "commands/declared_types.h"
#include "commands/remote/remote_write.h"
#include "commands/store_assignment.h"
#include "engine/held_rows.h"
#include "schema/value_text.h"

namespace silt {
namespace {

using enum TypeKind;

// The log cannot tell an empty partition value from NULL, and the rules must see what is stored.
ExprPtr AsStoredInPartition(const ExprPtr& value) {
  if (!value->type.is(kString) && !value->type.is(kBinary)) return value;
  return Sql("nullif($0, $1)", {value, Literal(std::string(), value->type)}, value->type);
}

int64_t IdentityValue(Int128 value, const std::string& column) {
  if (FitsIntegral(value, kLong)) return static_cast<int64_t>(value);
  throw Error("ARITHMETIC_OVERFLOW",
              fmt::format("The identity column {} has run out of values.", column));
}

Relation Checked(Relation rows, const Exprs& checks) {
  for (const ExprPtr& check : checks) rows.plan = Filter(rows.plan, check);
  return rows;
}

Error Violation(const std::string& rule, const std::string& values) {
  return Error("DELTA_VIOLATE_CONSTRAINT_WITH_VALUES",
               fmt::format("{} is violated by a row{}.", rule, values),
               "A NULL result counts as a violation too.");
}

}  // namespace

bool MayUse(std::span<const GivenColumn> given, const Expr& column) {
  return std::ranges::any_of(given, [&](const GivenColumn& one) {
    return one.value && (one.value->has(kHasSubquery) || Mentions(*one.value, column));
  });
}

NewRows::NewRows(StatementRun& run, Transaction& transaction, PlanPtr source,
                 const std::vector<GivenColumn>& given, bool by_name, const Exprs& carried)
    : run_(run), transaction_(transaction), schema_(transaction.metadata().schema) {
  const Assignment assignment(run.context().settings, run.zone(), by_name);
  std::vector<NamedExpr> columns;
  for (size_t i = 0; i < schema_.size(); ++i) {
    const Field& field = schema_[i];
    if (given[i].is_stored) {
      columns.push_back({field.name, given[i].value});
      continue;
    }
    const std::optional<sql::Identity> identity = IdentityOf(field);
    if (given[i].value && identity && !identity->allow_explicit) {
      throw Error(
          "DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED",
          fmt::format("The column {} is GENERATED ALWAYS AS IDENTITY, so it takes no values.",
                      field.name),
          "Leave it out with a column list, or write DEFAULT.");
    }
    if (!given[i].value && !field.nullable && !identity && !IsGenerated(field) &&
        !field.metadata.contains(kDefaultKey)) {
      throw Error("DELTA_INSERT_COLUMN_MISMATCH",
                  fmt::format("The column {} is NOT NULL and has no default, so it needs a value.",
                              field.name));
    }
    ExprPtr value = assignment.Apply(given[i].value ? given[i].value : BindDefault(field, run),
                                     DeclaredType(field), {field.name});
    if (identity && (!given[i].value || given[i].has_default_rows))
      value = given[i].value ? Coalesce({value, NextIdentity(i)}) : NextIdentity(i);
    columns.push_back({field.name, value});
  }
  for (const ExprPtr& column : carried) columns.push_back({"", column});
  rows_ = Select(std::move(source), std::move(columns));
  Generate(given);
  for (const Constraint& constraint : ConstraintsOf(transaction.metadata())) {
    Require(BindConstraint(constraint, visible(), run), [constraint](const std::string& values) {
      return Violation(fmt::format("The constraint {} ({})", constraint.name, constraint.text),
                       values);
    });
  }
}

Relation NewRows::visible() const {
  Relation rows = rows_;
  for (const std::string& name : transaction_.metadata().partition_columns) {
    ExprPtr& value = rows.columns[*FindField(schema_, name)].expr;
    value = AsStoredInPartition(value);
  }
  return PadCharColumns(std::move(rows), schema_);
}

Relation NewRows::rows() const { return Checked(rows_, checks_); }

void NewRows::ApplyChecks() { rows_ = Checked(rows_, std::exchange(checks_, {})); }

void NewRows::Keep(const ExprPtr& condition) {
  ApplyChecks();
  rows_.plan = Filter(rows_.plan, condition);
}

void NewRows::Require(const ExprPtr& condition, std::function<Error(const std::string&)> describe) {
  Relation shown;
  for (const NamedExpr& column : rows_.columns) {
    const Type& type = column.expr->type;
    if (Mentions(*condition, *column.expr) && !type.is_nested() && !type.is(kVariant))
      shown.columns.push_back(column);
  }
  const auto fail = [describe = std::move(describe),
                     names = FieldNames(shown.schema())](const Row& row) {
    std::string values;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string text =
          row.IsNull(i)
              ? "NULL"
              : (row.type(i).is(kBinary) ? "..."
                                         : FormatValue(CopyOf(row[i]), row.type(i), row.zone()));
      values += fmt::format("{} {} = {}", i == 0 ? " with" : ",", names[i],
                            row.type(i).is(kString) && !row.IsNull(i) ? QuoteString(text) : text);
    }
    return describe(values);
  };
  checks_.push_back(If(condition, BoolLiteral(true), Fail(kBoolean, shown.exprs(), fail)));
}

WrittenFiles NewRows::Write(const TableWriteOptions& options, std::function<void()> meanwhile) {
  if (RemoteWrite* remote = run_.remote_write()) {
    if (counters_.empty()) return remote->WriteRows(transaction_, options);
    throw Error("UNSUPPORTED_FEATURE",
                fmt::format("Workers cannot generate values for the identity column {}.",
                            schema_[counters_[0]->column].name),
                "Write from one process.");
  }
  WrittenFiles written =
      WriteFiles(run_, transaction_, rows_, options, checks_, std::move(meanwhile));
  transaction_.Add(written.files);
  std::erase_if(counters_, [](const auto& counter) { return counter->count == 0; });
  if (counters_.empty()) return written;
  Metadata metadata = transaction_.metadata();
  for (const auto& counter : counters_) {
    metadata.schema[counter->column].metadata[kHighWaterMarkKey] =
        fmt::format("{}", counter->first + Int128{counter->count - 1} * counter->step);
  }
  transaction_.UpdateMetadata(std::move(metadata));
  return written;
}

ExprPtr NewRows::NextIdentity(size_t column) {
  const Field& field = schema_[column];
  const sql::Identity identity = *IdentityOf(field);
  if (identity.step == 0)
    throw Error("DELTA_IDENTITY_COLUMNS_ILLEGAL_STEP",
                fmt::format("The identity column {} has a step of 0.", field.name));
  // The first of start, start + step and so on that is beyond the mark.
  const std::optional<int64_t> mark = field.IntMetadata(kHighWaterMarkKey);
  const Int128 distance = mark ? Int128{*mark} - identity.start : -Int128{identity.step};
  const Int128 steps =
      distance != 0 && (distance < 0) != (identity.step < 0) ? 0 : distance / identity.step + 1;
  const auto counter = counters_.emplace_back(std::make_shared<Counter>(
      column, IdentityValue(identity.start + steps * identity.step, field.name), identity.step));
  Kernel next{[counter, name = field.name](const Row&) -> Value {
    return IdentityValue(counter->first + Int128{counter->count++} * counter->step, name);
  }};
  return CallKernel("identity", std::move(next).Volatile(), {}, kLong);
}

void NewRows::Generate(const std::vector<GivenColumn>& given) {
  if (std::ranges::none_of(schema_, IsGenerated)) return;
  const Assignment assignment(run_.context().settings, run_.zone(), false);
  std::vector<NamedExpr> columns = rows_.columns;
  for (size_t i = 0; i < schema_.size(); ++i) {
    if (!IsGenerated(schema_[i]) || given[i].is_stored) continue;
    const ExprPtr generated = assignment.Apply(BindGeneration(schema_[i], visible(), run_),
                                               DeclaredType(schema_[i]), {schema_[i].name});
    if (!given[i].value || given[i].has_default_rows)
      columns[i].expr = given[i].value ? Coalesce({columns[i].expr, generated}) : generated;
    if (!given[i].value) continue;
    const std::string rule = fmt::format("The generated column {} ({})", schema_[i].name,
                                         *schema_[i].StringMetadata(kGenerationKey));
    Require(Compare("<=>", columns[i].expr, generated, run_.zone()),
            [rule](const std::string& values) { return Violation(rule, values); });
  }
  ApplyChecks();
  rows_ = Select(rows_.plan, std::move(columns));
}

WrittenFiles WriteFiles(StatementRun& run, const Transaction& transaction, const Relation& rows,
                        const TableWriteOptions& options, const Exprs& checks,
                        std::function<void()> meanwhile) {
  TableWriter writer(run.context(), transaction.store(), transaction.metadata(), options);
  const Relation checked = Checked(rows, checks);
  if (const auto reader = run.runner().ReadDirectly(rows)) {
    // The engine sees only the columns that are checked.
    const auto check = [&](std::shared_ptr<const Source> piece) {
      run.runner().CountRows(
          Checked({Share({Plan::Scan{std::move(piece)}, {}, rows.exprs()})}, checks).plan);
    };
    writer.Write(checks.empty() ? *reader : *Inspected(reader, check), std::move(meanwhile));
  } else if (const auto plain = PlanRunner::TraceToFiles(checked);
             plain.files.empty() || !writer.Copy(plain.files, plain.names)) {
    run.runner().Stream(checked, writer,
                        IsOrdered(*rows.plan) ? RowOrder::kPreserved : RowOrder::kAny);
  }
  return writer.Finish();
}

}  // namespace silt
