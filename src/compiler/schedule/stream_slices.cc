#include "compiler/schedule/stream_slices.h"

#include "compiler/fusion/dataflow.h"

namespace ramie::detail {

StreamedBody stream_slices(const Operation& scan) {
  const Program& body = scan.program();
  if (!body.uses(Primitive::move)) return {scan.programs[0], {}};
  const auto& loop = scan.as<attr::Scan>();
  const Dataflow flow(body);
  const Vars slices = tail(body.inputs(), loop.constants + loop.carries);
  const Vars stacked = tail(body.outputs(), loop.carries);
  Mask streamed(body.var_count());  // Values in host memory that are left on the device.
  for (const Node& node : body.nodes()) {
    if (node.op.primitive != Primitive::move) continue;
    const bool comes_in = body.type(node.inputs[0]).on_host();
    const Var on_host = comes_in ? node.inputs[0] : node.outputs[0];
    if (flow.use_count(on_host) == 1 && std::ranges::count(comes_in ? slices : stacked, on_host) == 1)
      streamed[on_host] = true;
  }

  ProgramBuilder builder;
  std::vector<Var> renamed(body.var_count(), kNoVar);
  for (const Var input : body.inputs())
    renamed[input] = builder.input(streamed[input] ? body.type(input).in(MemoryKind::device) : body.type(input));
  for (const Node& node : body.nodes()) {
    if (any(look_up<Mask>(streamed, concat(node.inputs, node.outputs))))
      renamed[node.outputs[0]] = renamed[node.inputs[0]];
    else
      builder.copy(node, renamed);
  }
  StreamedBody result{builder.finish(look_up(renamed, body.outputs())), {}};
  const Vars arguments = concat(body.inputs(), body.outputs());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (streamed[arguments[i]]) result.arguments.push_back(i);
  }
  return result;
}

}  // namespace ramie::detail
