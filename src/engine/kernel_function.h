#pragma once

#include <duckdb.hpp>
#include <string>

#include "functions/kernel.h"

namespace silt {

// The scalar functions through which DuckDB runs Silt's kernels.
std::vector<duckdb::ScalarFunction> KernelFunctions();

// Returns the start of a call of one of them, to be followed by ", argument" for each and ")".
std::string AddKernelCall(duckdb::ClientContext& client, std::shared_ptr<const Kernel> kernel,
                          KernelTypes types);

// Whether a bound call with this data is of a kernel that is_monotonic.
bool IsMonotonicKernel(const duckdb::FunctionData* bind_data);

}  // namespace silt
