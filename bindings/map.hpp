// find_map, compiled once for the binding files that need it.
#pragma once

#include "summax/base/budget.hpp"
#include "summax/model/model.hpp"

namespace summax::bindings {

Solution solve_map(const Model& model, double work, Budget& budget);

}  // namespace summax::bindings
