#include <ramie/autodiff.h>
#include <ramie/ops/indexing.h>

#ifdef TRAP_comma_in_brackets
ramie::Array corner(const ramie::Array& m) { return m[0, 1]; }
#endif

#ifdef TRAP_assigned_element
void change(ramie::Array& x) { x[0] = x; }
#endif

#ifdef TRAP_matrix_without_header
#include <Eigen/Core>
const auto slope = ramie::grad([](const ramie::Array& m) { return m; })(Eigen::Matrix2d());
#endif
