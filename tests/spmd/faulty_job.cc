// Two processes that sum in a loop, of which the second goes wrong in the way that the argument names.
#include <mpi.h>
#include <ramie/config.h>
#include <ramie/ops.h>
#include <ramie/spmd.h>

#include <csignal>
#include <cstdio>

static bool mpi_fails = false;

// As under mpi4py, which has MPI return its errors rather than end the job.
int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  return mpi_fails ? MPI_ERR_INTERN : PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int main(int /*argc*/, char** argv) try {
  const std::string_view fault = argv[1];
  ramie::distributed::initialize();
  std::printf("threads %d\n", static_cast<int>(std::get<std::int64_t>(ramie::config::read("threads"))));
  const auto total = ramie::pmap([](const ramie::Array& x) { return ramie::psum(x, "i"); }, {"i"});
  for (int step = 0; step < 5; ++step) {
    const bool goes_wrong = step == 3 && ramie::process_index() == 1;
    if (goes_wrong && fault == "killed") std::raise(SIGKILL);
    if (goes_wrong && fault == "stopped") std::raise(SIGSTOP);
    if (goes_wrong && fault == "throws") throw std::runtime_error("its own mistake");
    if (goes_wrong && fault == "ends") return 0;
    mpi_fails = step == 3 && fault == "mpi_fails";
    total(ramie::ones({2, goes_wrong && fault == "differs" ? 4 : 3}));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
