// Under mpirun: a psum of 64 MB from each process, beside plain MPI_Allreduce.
#include <fmt/format.h>
#include <mpi.h>
#include <ramie/ramie.h>

#include <algorithm>
#include <chrono>

namespace {

constexpr int kElements = 16 << 20;
constexpr int kRounds = 21;

double milliseconds(const auto& f) {
  ramie::distributed::barrier();
  const auto start = std::chrono::steady_clock::now();
  f();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

int main() {
  ramie::distributed::initialize();
  const ramie::NamedSharding rows{ramie::make_mesh({ramie::process_count()}, "i"), ramie::P("i")};
  const ramie::Array x = make_array_from_process_local_data(rows, ramie::ones({kElements}));
  const auto total = ramie::jit(
      ramie::shard_map([](const ramie::Array& own) { return ramie::psum(own, "i"); }, {rows.mesh, rows.spec}));

  // MPI gets memory from the same pool, since huge pages alone would make a difference.
  const ramie::Array source = ramie::ones({kElements});
  const ramie::Array target = ramie::zeros({kElements});
  const auto plain = [&] {
    MPI_Allreduce(source.span<float>().data(), const_cast<float*>(target.span<float>().data()), kElements, MPI_FLOAT,
                  MPI_SUM, MPI_COMM_WORLD);
  };
  std::vector<double> ours, theirs, ratios;
  for (int round = 0; round < kRounds; ++round) {
    ours.push_back(milliseconds([&] { ramie::block_until_ready(total(x)); }));
    ratios.push_back(ours.back() / theirs.emplace_back(milliseconds(plain)));
  }
  if (ramie::process_index() == 0)
    fmt::print("{:.1f} | {:.1f} | {:.2f}\n", median(ours), median(theirs), median(ratios));
}
