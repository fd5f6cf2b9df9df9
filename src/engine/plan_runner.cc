#include "engine/plan_runner.h"

#include <arrow/array/util.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <fmt/format.h>

#include "base/arrow_status.h"
#include "engine/held_rows.h"
#include "engine/lowering.h"
#include "engine/sources.h"
#include "log/file_chunk.h"
#include "schema/arrow_types.h"

namespace silt {
namespace {

constexpr int64_t kMostHeldBytes = 256 << 20;

std::shared_ptr<arrow::Table> LiteralRows(const Plan& plan,
                                          const std::shared_ptr<arrow::Schema>& layout) {
  const auto* values = plan.As<Plan::Values>();
  if (!values) return nullptr;
  arrow::ArrayVector columns;
  for (const auto& field : layout->fields()) {
    const std::unique_ptr<arrow::ArrayBuilder> builder = Unwrap(arrow::MakeBuilder(field->type()));
    for (const Exprs& row : values->rows) {
      if (!row[columns.size()]->is_literal()) return nullptr;
      AppendValue(row[columns.size()]->value, *builder);
    }
    columns.push_back(Unwrap(builder->Finish()));
  }
  return arrow::Table::Make(layout, columns);
}

// For each output column of `plan`, a literal or a column of the scan under it. Nothing if it
// computes more than that.
std::optional<Exprs> TraceToScan(const Plan& plan, const Plan*& scan) {
  if (plan.As<Plan::Scan>()) return (scan = &plan)->output;
  const auto* project = plan.As<Plan::Project>();
  const std::optional<Exprs> below = project ? TraceToScan(*plan.inputs[0], scan) : std::nullopt;
  if (!below) return std::nullopt;
  Exprs traced;
  for (const ExprPtr& expr : project->exprs) {
    const size_t index =
        std::ranges::find(plan.inputs[0]->output, expr) - plan.inputs[0]->output.begin();
    if (!expr->is_literal() && index == below->size()) return std::nullopt;
    traced.push_back(expr->is_literal() ? expr : (*below)[index]);
  }
  return traced;
}

// Picks columns of another stream, and adds constant ones.
class ProjectedReader : public arrow::RecordBatchReader {
 public:
  ProjectedReader(std::shared_ptr<arrow::RecordBatchReader> input, const Exprs& input_columns,
                  const Exprs& exprs)
      : input_(std::move(input)) {
    arrow::FieldVector fields;
    for (const ExprPtr& expr : exprs) {
      const int index =
          static_cast<int>(std::ranges::find(input_columns, expr) - input_columns.begin());
      if (expr->is_literal()) {
        columns_.emplace_back(Unwrap(ToArrowArray({&expr->value, 1}, expr->type)->GetScalar(0)));
      } else {
        columns_.emplace_back(index);
      }
      fields.push_back(expr->is_literal() ? arrow::field("constant", ToArrow(expr->type))
                                          : input_->schema()->field(index));
    }
    schema_ = arrow::schema(std::move(fields));
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    ARROW_RETURN_NOT_OK(input_->ReadNext(batch));
    if (!*batch) return arrow::Status::OK();
    arrow::ArrayVector arrays;
    for (const auto& column : columns_) {
      const int* index = std::get_if<int>(&column);
      arrays.push_back(
          index ? (*batch)->column(*index)
                : Unwrap(arrow::MakeArrayFromScalar(*std::get<1>(column), (*batch)->num_rows())));
    }
    *batch = arrow::RecordBatch::Make(schema_, (*batch)->num_rows(), std::move(arrays));
    return arrow::Status::OK();
  }

 private:
  std::shared_ptr<arrow::RecordBatchReader> input_;
  std::vector<std::variant<int, std::shared_ptr<arrow::Scalar>>> columns_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

std::shared_ptr<arrow::Table> PlanRunner::Collect(const Relation& relation) {
  const Relation selected = Select(relation.plan, relation.columns);
  if (auto rows =
          LiteralRows(*selected.plan, ToArrow(selected.schema(), SessionZone(context_).name())))
    return rows;
  return statement().Collect(LowerRelation(selected), selected.schema());
}

void PlanRunner::Stream(const Relation& relation, BatchSink& sink, RowOrder order) {
  statement().Stream(LowerRelation(relation), relation.schema(), sink, order);
}

int64_t PlanRunner::CountRows(PlanPtr plan) {
  const PlanPtr count = Aggregate(std::move(plan), {.aggregates = {CountRowsAggregate()}});
  return std::get<int64_t>(
      ValueAt(*Collect({count, {{"count", count->output[0]}}})->column(0)->chunk(0), 0));
}

PlanPtr PlanRunner::Keep(const PlanPtr& plan) {
  const auto scan_of = [&](std::shared_ptr<const Source> source) {
    return Share({Plan::Scan{std::move(source)}, {}, plan->output});
  };
  const Relation rows = Unnamed(plan, plan->output);
  const Type types = Type::Struct(rows.schema());
  // Arrow data cannot have intervals.
  const bool may_hold =
      !types.Contains(TypeKind::kDayTimeInterval) && !types.Contains(TypeKind::kYearMonthInterval);
  const int64_t limit = std::min(context_.memory.buffer_share() / 8, kMostHeldBytes);

  PlanPtr input = plan;
  if (std::shared_ptr<arrow::RecordBatchReader> reader = may_hold ? ReadDirectly(rows) : nullptr) {
    if (auto held = HoldStream(context_.progress, reader, limit))
      return ScanOfHeld(std::move(held), plan->output);
    input = scan_of(std::make_shared<ArrowSource>(std::move(reader)));
  }
  const int readers = statement().reader_count();
  const std::string sql = Lower(*input, statement());
  // A query that reads a stream cannot be run again.
  if (may_hold && statement().reader_count() == readers) {
    if (auto held = HoldResult(statement(), sql, rows.schema(), limit))
      return ScanOfHeld(std::move(held), plan->output);
  }
  const std::string name = fmt::format("kept{}", NewId());
  return scan_of(std::make_shared<SqlSource>(rows.schema(), name,
                                             statement().CreateTemporaryTable(name, sql)));
}

std::shared_ptr<arrow::RecordBatchReader> PlanRunner::ReadDirectly(const Relation& relation) const {
  const PlanPtr plan = Project(relation.plan, relation.exprs());
  if (plan->As<Plan::Values>()) {
    const auto rows = LiteralRows(*plan, ToArrow(relation.schema()));
    return rows ? std::make_shared<arrow::TableBatchReader>(rows) : nullptr;
  }
  const Plan* scan = nullptr;
  const std::optional<Exprs> traced = TraceToScan(*plan, scan);
  const auto* source =
      traced ? dynamic_cast<const ArrowSource*>(scan->As<Plan::Scan>()->source.get()) : nullptr;
  if (!source) return nullptr;
  if (*traced == scan->output) return source->Open();
  return std::make_shared<ProjectedReader>(source->Open(), scan->output, *traced);
}

std::shared_ptr<arrow::Table> PlanRunner::Held(const PlanPtr& kept, const Exprs& columns) const {
  const std::shared_ptr<arrow::RecordBatchReader> reader = ReadDirectly(Unnamed(kept, columns));
  return reader ? Unwrap(reader->ToTable()) : nullptr;
}

PlanRunner::PlainColumns PlanRunner::TraceToFiles(const Relation& relation) {
  const Plan* scan = nullptr;
  const PlanPtr plan = Project(relation.plan, relation.exprs());
  const std::optional<Exprs> traced = TraceToScan(*plan, scan);
  if (!traced || std::ranges::any_of(*traced, &Expr::is_literal)) return {};
  const auto& source = static_cast<const EngineSource&>(*scan->As<Plan::Scan>()->source);
  PlainColumns plain{source.PlainFiles()};
  for (const ExprPtr& column : *traced)
    plain.names.push_back(
        source.schema()[std::ranges::find(scan->output, column) - scan->output.begin()].name);
  return plain;
}

std::vector<ScanReport> PlanRunner::ScanReports() const {
  return statement_ ? statement_->ScanReports() : std::vector<ScanReport>();
}

EngineStatement& PlanRunner::statement() {
  if (!statement_) statement_ = engine_.Connect(context_);
  return *statement_;
}

std::string PlanRunner::LowerRelation(const Relation& relation) {
  return Lower(*Project(relation.plan, relation.exprs()), statement());
}

}  // namespace silt
