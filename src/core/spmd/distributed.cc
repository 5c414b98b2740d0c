#include "ramie/distributed.h"

#include "core/base/error.h"
#include "runtime/collectives/cores.h"
#include "runtime/collectives/processes.h"

namespace ramie {

int process_index() { return detail::process_index(); }
int process_count() { return detail::process_count(); }

void distributed::initialize(SourceLocation where) {
  const detail::Scope scope("distributed::initialize", where);
  if (detail::join_processes()) detail::share_out_cores();
}

void distributed::barrier(SourceLocation where) {
  const detail::Scope scope("distributed::barrier", where);
  if (detail::process_count() > 1) detail::CollectiveCall(detail::digest_of("barrier")).end(nullptr);
}

std::vector<std::string> distributed::all_gather(std::string_view own, SourceLocation where) {
  const detail::Scope scope("distributed::all_gather", where);
  if (detail::process_count() == 1) return {std::string(own)};
  return detail::CollectiveCall(detail::digest_of("all_gather")).gather(own);
}

}  // namespace ramie
