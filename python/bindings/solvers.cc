#include <ramie/solvers.h>

#include "convert.h"

namespace ramie::python {

void bind_solvers(nb::module_& m) {
  using namespace solvers;
  using F = const Operator&;
  define(
      m, "custom_linear_solve",
      +[](F product, X b, const detail::SolverWithExtras& solve, const Solver& transposed, bool symmetric) {
        return detail::custom_linear_solve(product, b, solve, {transposed, symmetric});
      });
  define(m, "custom_root", detail::custom_root);
#define RAMIE_KRYLOV(name)                                                                                           \
  define(                                                                                                            \
      m, #name, +[](F product, X b, Maybe guess, X rtol, X atol, Maybe most, F preconditioner, MaybeCount restart) { \
        return name(product, b, {guess, rtol, atol, most, preconditioner, restart.value_or(1)});                     \
      })
  RAMIE_KRYLOV(cg);
  RAMIE_KRYLOV(bicgstab);
  RAMIE_KRYLOV(gmres);
  define(
      m, "minimize", +[](F f, X guess, X tolerance, double norm, MaybeCount most, std::int64_t most_on_a_line) {
        return tree::leaves(minimize(f, guess, {tolerance, norm, most, most_on_a_line}));
      });
  define(
      m, "odeint", +[](const std::function<Array(A, A)>& slope, X y0, X times, X rtol, X atol, X most, X longest) {
        return odeint(slope, y0, times, {rtol, atol, most, longest});
      });
}

}  // namespace ramie::python
