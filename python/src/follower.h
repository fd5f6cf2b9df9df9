#pragma once

#include <nanobind/nanobind.h>

namespace silt::python {

void BindFollower(nanobind::module_& module);

}  // namespace silt::python
