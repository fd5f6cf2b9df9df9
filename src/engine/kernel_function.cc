#include "engine/kernel_function.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "engine/duckdb_types.h"
#include "engine/statement_sources.h"
#include "engine/vector_values.h"
#include "schema/value_text.h"

namespace silt {
namespace {

using duckdb::idx_t;

constexpr char kVolatileFunctionName[] = "silt_volatile_kernel";

struct KernelCall {
  static constexpr char kFunctionName[] = "silt_kernel";

  std::shared_ptr<const Kernel> kernel;
  KernelTypes types;
};

struct BoundKernel : duckdb::FunctionData {
  explicit BoundKernel(std::shared_ptr<KernelCall> call) : call(std::move(call)) {}
  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<BoundKernel>(call);
  }
  bool Equals(const FunctionData& other) const override {
    return call == other.Cast<BoundKernel>().call;
  }

  std::shared_ptr<KernelCall> call;
};

// A chunk's arguments, laid out row by row.
class Arguments {
 public:
  Arguments(const KernelCall& call, duckdb::DataChunk& chunk, idx_t count)
      : call_(call), width_(call.types.arguments.size()), views_(width_ * count), has_null_(count) {
    for (size_t column = 0; column < width_; ++column) {
      // The first argument is the call's number.
      duckdb::Vector& vector = chunk.data[column + 1];
      duckdb::UnifiedVectorFormat format;
      vector.ToUnifiedFormat(count, format);
      VisitStorage(vector, call.types.arguments[column],
                   [&]<typename Stored, typename Form>(Stored*, Form*) {
                     const auto* stored = reinterpret_cast<const Stored*>(format.data);
                     for (idx_t row = 0; row < count; ++row) {
                       const idx_t at = format.sel->get_index(row);
                       if (format.validity.RowIsValid(at)) {
                         views_[row * width_ + column] = FromStored<Form>(stored[at]);
                       } else {
                         has_null_[row] = 1;
                       }
                     }
                   });
    }
  }

  bool GiveNull(idx_t row) const { return has_null_[row] && !call_.kernel->sees_nulls; }
  Row operator[](idx_t row) const {
    return {call_.types, std::span(views_).subspan(row * width_, width_)};
  }

 private:
  const KernelCall& call_;
  const size_t width_;
  std::vector<ValueView> views_;
  std::vector<uint8_t> has_null_;
};

// Sets `count` values of a flat vector, from `offset`, to value_at(0), value_at(1) and so on.
void Fill(duckdb::Vector& vector, const Type& type, idx_t offset, idx_t count,
          const auto& value_at) {
  VisitStorage(vector, type, [&]<typename Stored, typename Form>(Stored*, Form*) {
    for (idx_t i = 0; i < count; ++i) SetValue<Stored, Form>(vector, offset + i, value_at(i), type);
  });
}

void FillArrays(const KernelCall& call, const Arguments& arguments, idx_t count,
                duckdb::Vector& result) {
  const idx_t start = duckdb::ListVector::GetListSize(result);
  std::vector<Value> elements;
  for (idx_t row = 0; row < count; ++row) {
    const idx_t first = elements.size();
    if (arguments.GiveNull(row)) {
      duckdb::FlatVector::SetNull(result, row, true);
    } else {
      call.kernel->array(arguments[row], elements);
    }
    duckdb::FlatVector::GetData<duckdb::list_entry_t>(result)[row] = {start + first,
                                                                      elements.size() - first};
  }
  duckdb::ListVector::Reserve(result, start + elements.size());
  duckdb::ListVector::SetListSize(result, start + elements.size());
  Fill(duckdb::ListVector::GetEntry(result), call.types.result.element(), start, elements.size(),
       [&](idx_t i) -> const Value& { return elements[i]; });
}

// Returns false at text that does not parse, which is the kernel's to deal with.
bool ParseWholeValues(const KernelTypes& types, duckdb::Vector& input, idx_t count,
                      duckdb::Vector& result) {
  duckdb::UnifiedVectorFormat format;
  input.ToUnifiedFormat(count, format);
  const auto* texts = reinterpret_cast<const duckdb::string_t*>(format.data);
  bool all_parsed = true;
  VisitStorage(result, types.result, [&]<typename Stored, typename Form>(Stored*, Form*) {
    if constexpr (std::is_integral_v<Stored>) {
      auto* stored = reinterpret_cast<Stored*>(duckdb::FlatVector::GetData(result));
      for (idx_t row = 0; row < count && all_parsed; ++row) {
        const idx_t at = format.sel->get_index(row);
        if (!format.validity.RowIsValid(at)) {
          duckdb::FlatVector::SetNull(result, row, true);
          continue;
        }
        const std::optional<int64_t> value =
            ParseWholeValue(FromStored<std::string_view>(texts[at]), types.result, types.zone);
        all_parsed = value.has_value();
        stored[row] = static_cast<Stored>(value.value_or(0));
      }
    }
  });
  return all_parsed;
}

void Execute(duckdb::DataChunk& chunk, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const KernelCall& call =
      *state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info->Cast<BoundKernel>().call;
  const bool constant = chunk.AllConstant() && !call.kernel->is_volatile;
  const idx_t count = constant ? 1 : chunk.size();
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  if (!constant && call.kernel->parses_whole_value &&
      ParseWholeValues(call.types, chunk.data[1], count, result))
    return;
  const Arguments arguments(call, chunk, count);
  if (call.kernel->array) {
    FillArrays(call, arguments, count, result);
  } else {
    Fill(result, call.types.result, 0, count, [&](idx_t row) {
      return arguments.GiveNull(row) ? Value() : call.kernel->scalar(arguments[row]);
    });
  }
  if (constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

duckdb::unique_ptr<duckdb::FunctionData> Bind(
    duckdb::ClientContext& client, duckdb::ScalarFunction& function,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
  const duckdb::Value number = duckdb::ExpressionExecutor::EvaluateScalar(client, *arguments[0]);
  auto bound =
      duckdb::make_uniq<BoundKernel>(StatementSources<KernelCall>::Find(client, number.ToString()));
  function.SetReturnType(ToDuckDb(bound->call->types.result));
  return bound;
}

}  // namespace

std::vector<duckdb::ScalarFunction> KernelFunctions() {
  duckdb::ScalarFunction stable(KernelCall::kFunctionName, {duckdb::LogicalTypeId::INTEGER},
                                duckdb::LogicalTypeId::ANY, Execute, Bind);
  stable.varargs = duckdb::LogicalTypeId::ANY;
  stable.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  stable.SetFallible();
  duckdb::ScalarFunction changing = stable;
  changing.name = kVolatileFunctionName;
  changing.SetVolatile();
  return {stable, changing};
}

bool IsMonotonicKernel(const duckdb::FunctionData* bind_data) {
  const auto* bound = dynamic_cast<const BoundKernel*>(bind_data);
  return bound != nullptr && bound->call->kernel->is_monotonic;
}

std::string AddKernelCall(duckdb::ClientContext& client, std::shared_ptr<const Kernel> kernel,
                          KernelTypes types) {
  const std::string name = kernel->is_volatile ? kVolatileFunctionName : KernelCall::kFunctionName;
  auto& calls = StatementSources<KernelCall>::Of(client);
  calls.push_back(std::make_shared<KernelCall>(std::move(kernel), std::move(types)));
  return name + "(" + std::to_string(calls.size() - 1);
}

}  // namespace silt
