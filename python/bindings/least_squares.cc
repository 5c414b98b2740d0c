#include <ramie/least_squares.h>
#include <ramie/lie.h>
#include <ramie/sparse.h>

#include "transforms.h"

namespace ramie::python {
namespace {

template <class T>
T member_of(nb::handle object, const char* name) {
  return from_python<T>(object.attr(name), {});
}

solvers::Read to_read(nb::handle pair) { return {nb::cast<std::size_t>(pair[0]), to_array(pair[1])}; }

/// From the classes of `ramie.solvers`.
solvers::Problem to_problem(nb::handle unknowns, nb::handle residuals) {
  solvers::Problem problem;
  for (const nb::handle each : unknowns) {
    auto& own = problem.unknowns.emplace_back(
        solvers::Unknowns{member_of<Array>(each, "blocks"), {}, member_of<std::vector<std::int64_t>>(each, "fixed")});
    if (const nb::object manifold = each.attr("manifold"); !manifold.is_none())
      own.manifold = {member_of<std::int64_t>(manifold, "tangent_size"),
                      member_of<std::function<Array(A, A)>>(manifold, "plus")};
  }
  for (const nb::handle each : residuals) {
    std::vector<solvers::Read> reads;
    for (const nb::handle pair : each.attr("reads")) reads.push_back(to_read(pair));
    problem.residuals.push_back({member_of<std::function<Array(const List&)>>(each, "_call"), reads,
                                 member_of<List>(each, "data"), member_of<solvers::Loss>(each, "loss"),
                                 member_of<std::string>(each, "name")});
  }
  return problem;
}

List least_squares(nb::handle unknowns, nb::handle residuals, std::int64_t max_iterations, double cost_tolerance,
                   double step_tolerance, double gradient_tolerance, bool must_converge, nb::handle report) {
  const solvers::Problem problem = to_problem(unknowns, residuals);
  solvers::LeastSquaresOptions options{max_iterations, cost_tolerance, step_tolerance, gradient_tolerance,
                                       must_converge};
  if (!report.is_none()) {
    options.report = [shared = share(nb::borrow(report))](const solvers::Iteration& iteration) {
      const Gil gil;
      unless_ended([&] { (*shared)(as_argument(iteration)); });
    };
  }
  return released([&, where = user_line()] { return tree::leaves(solvers::least_squares(problem, options, where)); });
}

Array covariances(nb::handle unknowns, nb::handle residuals, nb::handle solution, nb::handle blocks) {
  return released([problem = to_problem(unknowns, residuals), values = from_python<List>(solution, {}),
                   read = to_read(blocks),
                   where = user_line()] { return solvers::covariances(problem, {values}, read, where); });
}

}  // namespace

void bind_least_squares(nb::module_& m) {
  using solvers::Iteration;
  nb::class_<Iteration>(m, "Iteration", "One iteration of `least_squares`. Number 0 is the start.")
      .def_ro("number", &Iteration::number)
      .def_ro("cost", &Iteration::cost)
      .def_ro("gradient", &Iteration::gradient)
      .def_ro("step", &Iteration::step)
      .def_ro("damping", &Iteration::damping)
      .def_ro("accepted", &Iteration::accepted)
      .def("__repr__", &solvers::to_string);
  m.def("least_squares", least_squares, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
        nb::arg().none());
  m.def("covariances", covariances);
#define RAMIE_LOSS(name) define(m, "robust_" #name, +[](X scale, X squared) { return solvers::name(scale)(squared); })
  RAMIE_LOSS(huber);
  RAMIE_LOSS(soft_l1);
  RAMIE_LOSS(cauchy);
  RAMIE_LOSS(tukey);

#define RAMIE_GROUP(group)                      \
  define(m, #group "_exp", group::exp);         \
  define(m, #group "_log", group::log);         \
  define(m, #group "_compose", group::compose); \
  define(m, #group "_inverse", group::inverse); \
  define(m, #group "_act", group::act);         \
  define(m, #group "_plus", group::plus)
  RAMIE_GROUP(so3);
  RAMIE_GROUP(se3);
  define(m, "so3_to_matrix", so3::to_matrix);
  define(m, "so3_from_matrix", so3::from_matrix);

  define_transform(
      m, "sparse_derivative", +[](At where, Callback f, const Tree& arguments, std::int64_t order) {
        const auto [data, indices, indptr, shape] =
            detail::sparse_derivative(f, arguments, static_cast<int>(order), where);
        return std::pair{List{data, indices, indptr}, shape.back()};
      });
  define(
      m, "to_dense",
      +[](A data, A indices, A indptr, S shape, At where) { return to_dense({data, indices, indptr, shape}, where); });
  define_transform(
      m, "trace_branches", +[](At where, Callback f, const Tree& arguments, std::int64_t max_paths) {
        return detail::trace_branches(f, arguments, std::max<std::int64_t>(max_paths, 0), where);
      });
}

}  // namespace ramie::python
