// The factor graph, filled from arrays.
#include "summax/model/model.hpp"

#include <Eigen/Core>
#include <optional>
#include <utility>

#include "common.hpp"
#include "summax/model/condition.hpp"

namespace summax::bindings {
namespace {

// Adds one factor for each row of `scopes`. `tables` holds a table for each, or one for all.
// Entries are multiplied by `sign`; the Python layer has checked them, and the scopes.
void add_factors(Model& model, const Array<Var>& scopes, const Array<double>& tables, double sign,
                 const std::optional<Array<double>>& weights, int precision, bool from_weights) {
  const std::size_t count = scopes.shape(0);
  const std::size_t arity = scopes.shape(1);
  if (count == 0) return;
  const std::size_t size = model.checked_table_size(view(scopes).first(arity));
  const auto entries = view(tables);
  const bool shared = count > 1 && entries.size() == size;
  const Rounding rounding{static_cast<Precision>(precision), from_weights};
  model.reserve(count, count * arity, entries.size());
  const Model::TableId first = model.new_table(entries.size());
  std::ranges::transform(entries, model.entries(first, entries.size()).begin(),
                         [sign](double entry) { return sign * entry; });
  for (std::size_t row = 0; row < count; ++row) {
    model.attach({scopes.data() + row * arity, arity}, shared ? first : first + row * size,
                 rounding, shared, weights ? weights->data()[row] : 1);
  }
}

// The least and the greatest of 0 and the entries, or NaN. numpy takes longer just to start.
std::pair<double, double> range_of(const Array<double>& array) {
  if (array.size() == 0) return {};
  const Eigen::Map<const Eigen::ArrayXd> entries(array.data(), array.size());
  return {std::min(entries.minCoeff<Eigen::PropagateNaN>(), 0.0),
          std::max(entries.maxCoeff<Eigen::PropagateNaN>(), 0.0)};
}

py::array_t<State> sizes_of(const Model& model) {
  py::array_t<State> sizes(model.variable_count());
  State* size = sizes.mutable_data();
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    size[variable] = model.states(variable);
  }
  return sizes;
}

py::tuple factor_of(const Model& model, FactorId id) {
  if (id < 0 || id >= model.factor_count()) throw py::index_error();
  const Factor factor = model.factor(id);
  std::vector<py::ssize_t> shape;
  for (const Var variable : factor.scope) shape.push_back(model.states(variable));
  py::array_t<double> table(shape);
  double* entries = table.mutable_data();
  for (std::size_t index = 0; index < factor.size(); ++index) entries[index] = factor[index];
  return py::make_tuple(std::vector<Var>(factor.scope.begin(), factor.scope.end()), table);
}

}  // namespace

void bind_model(py::module_& module) {
  module.attr("MAX_VARIABLES") = kMaxVariables;
  module.attr("MAX_STATES") = kMaxStates;
  module.attr("MAX_MAGNITUDE") = kMaxMagnitude;
  module.def("range_of", &range_of);

  py::class_<Model> graph(module, "Graph");
  pickle_arrays(graph);
  graph.def(py::init<>())
      .def("copy", [](const Model& model) { return model; })
      .def("add_variables",
           [](Model& model, std::int64_t count, std::int64_t states) {
             if (count > kMaxVariables || count * states > kMaxTotal) {
               throw py::value_error("a model has at most 2^28 variables and under 2^31 states");
             }
             for (std::int64_t added = 0; added < count; ++added) model.add_variable(states);
           })
      .def("add_factors", &add_factors)
      .def("reserve", &Model::reserve)
      .def_property_readonly("variable_count", &Model::variable_count)
      .def_property_readonly("factor_count", &Model::factor_count)
      .def("states", &Model::states)
      .def("sizes", &sizes_of)
      .def("factor", &factor_of)
      .def("score", [](const Model& model,
                       const Array<State>& assignment) { return model.score(view(assignment)); })
      .def("observe", [](const Model& model, const Array<State>& evidence, Budget& budget) {
        const ReleasedGil release;
        Model observed = observe(model, view(evidence), &budget);
        budget.take(observed.bytes());
        return observed;
      });
}

}  // namespace summax::bindings
