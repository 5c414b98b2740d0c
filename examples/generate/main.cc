// Continues a text with a pretrained GPT-2, and a cache of keys and values. generate.py says how to get the folder.
//
//   generate gpt2 "The meaning of life is" --weights int8
#include <ramie/core.h>
#include <ramie/inference.h>
#include <ramie/io.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "tokenizer.h"

namespace generate {
namespace {

using namespace ramie;
using nn::gelu, nn::softmax, nn::standardize;

struct Layer {
  Array keys, values;  ///< [heads, length, width]
  RAMIE_FIELDS(keys, values);
};
using Cache = std::vector<Layer>;

struct Model {
  Model(const std::filesystem::path& folder, const std::string& format) {
    for (const auto& [name, x] : io::load_arrays(folder / "model.safetensors"))
      arrays[name.starts_with("transformer.") ? name.substr(name.find('.') + 1) : name] = x;
    arrays["head.c_proj.weight"] = transpose(arrays.at("wte.weight"));
    for (auto& [name, x] : arrays) {
      if (name.find(".c_") == std::string::npos || x.ndim() != 2) continue;
      if (format == "bfloat16") x = astype(x, bfloat16);
      if (format.starts_with("int"))
        quantized[name] = quantize(std::exchange(x, {}), {.bits = format == "int8" ? 8 : 4});
    }
  }

  Array times(const std::string& name, const Array& x) const {
    return quantized.empty() ? matmul(x, arrays.at(name + ".weight"))
                             : quantized_matmul(x, quantized.at(name + ".weight"));
  }
  Array linear(const std::string& name, const Array& x) const { return times(name, x) + arrays.at(name + ".bias"); }
  Array norm(const std::string& name, const Array& x) const {
    return standardize(x, {.epsilon = 1e-5}) * arrays.at(name + ".weight") + arrays.at(name + ".bias");
  }

  /// Reads the first `count` tokens, from position `start` on, and gives the logits of the next.
  std::pair<Array, Cache> advance(Cache cache, const Array& tokens, const Array& start, const Array& count) const {
    const Array positions = start + arange(tokens.size());
    Array x = arrays.at("wte.weight")[tokens] + arrays.at("wpe.weight")[positions];
    for (std::size_t i = 0; i < cache.size(); ++i) {
      auto& [keys, values] = cache[i];
      const std::string block = "h." + std::to_string(i);
      const Array joined = linear(block + ".attn.c_attn", norm(block + ".ln_1", x));
      const Array qkv = transpose(reshape(joined, {-1, 3, keys.shape(0), keys.shape(2)}), {1, 2, 0, 3});
      keys = keys.at({Slice{}, positions}).set(qkv[1]);
      values = values.at({Slice{}, positions}).set(qkv[2]);
      const Array scores = matmul(qkv[0], swapaxes(keys, 1, 2)) / std::sqrt(keys.shape(2));
      const Array shares = softmax(scores, -1, arange(keys.shape(1)) <= expand_dims(positions, 1));
      x = x + linear(block + ".attn.c_proj", reshape(swapaxes(matmul(shares, values), 0, 1), x.shape()));
      x = x + linear(block + ".mlp.c_proj", gelu(linear(block + ".mlp.c_fc", norm(block + ".ln_2", x))));
    }
    return {times("head.c_proj", norm("ln_f", x[count - 1])), std::move(cache)};
  }

  NamedArrays arrays;
  std::map<std::string, Quantized> quantized;
};

int run(int argc, char** argv) {
  std::filesystem::path folder;
  std::string text, format = "float32";
  int count = 60;
  double temperature = 0.7;
  CLI::App app("Continues a text with GPT-2");
  app.add_option("folder", folder)->required()->check(CLI::ExistingDirectory);
  app.add_option("prompt", text)->required();
  app.add_option("--tokens", count)->check(CLI::NonNegativeNumber);
  app.add_option("--temperature", temperature);
  app.add_option("--weights", format)->check(CLI::IsMember({"float32", "bfloat16", "int8", "int4"}));
  CLI11_PARSE(app, argc, argv);

  const Model model(folder, format);
  const nlohmann::json config = nlohmann::json::parse(std::ifstream(folder / "config.json"));
  const Tokenizer tokenizer(folder / "tokenizer.json");
  const std::vector<int> prompt = tokenizer.encode(text);
  const int known = static_cast<int>(prompt.size()), heads = config.at("n_head");
  if (known == 0 || count > config.at("n_positions").get<int>() - known)
    throw Error("the prompt must not be empty, and with the new tokens must fit in " + config.at("n_positions").dump());

  const Shape shape = {heads, bucket_length(known + count), config.at("n_embd").get<int>() / heads};
  Cache cache(config.at("n_layer").get<std::size_t>());
  for (Layer& layer : cache) layer = {zeros(shape), zeros(shape)};
  const auto advance = jit([&](Cache own, const Array& tokens, const Array& start, const Array& length) {
    return model.advance(std::move(own), tokens, start, length);
  });
  Array logits;
  std::tie(logits, cache) = advance(std::move(cache), pad_to_bucket(array(prompt)), Array(0), Array(known));
  std::cout << text;
  for (int position = known; position < known + count; ++position) {
    const Array token =
        argmax(logits + temperature * random::gumbel(random::key(position), logits.shape()), {.keepdims = true});
    std::tie(logits, cache) = advance(std::move(cache), token, Array(position), Array(1));
    std::cout << tokenizer.decode(token.item<int>()) << std::flush;
  }
  std::cout << "\n";
  return 0;
}

}  // namespace
}  // namespace generate

int main(int argc, char** argv) try { return generate::run(argc, argv); } catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
