#include "libs/tabular/folder.h"
#include "libs/tabular/out_folder.h"

namespace ramie::tabular {

using namespace detail::tabular;

void quantize(const std::filesystem::path& model, const std::filesystem::path& out, const QuantizeOptions& options) {
  auto [schema, network] = load_model(model);
  if (schema.architecture.is_quantized) refuse<io::FileError>("{} is quantized already", model.string());
  if (schema.is_two_tower())
    refuse<OptionError>("a two-tower model recommends from its vectors, and has no tables to make smaller");
  const OutFolder held(out);
  if (!options.overwrite) held.require_vacant("--overwrite");
  network.tables() = network.tables().quantize(options.bits);
  std::tie(schema.architecture.is_quantized, schema.architecture.bits) = std::pair{true, options.bits};
  save_model(out, schema, network);
}

}  // namespace ramie::tabular
