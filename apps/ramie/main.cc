#include <CLI/CLI.hpp>
#include <clocale>

#include "commands.h"
#include "libs/tabular/text_arrays.h"

namespace ramie::app {
namespace {

constexpr const char* kOverview = R"(ramie: from a log of events to a model that predicts one of its columns.

  ramie train FILE... --label COLUMN --out DIR   trains a model
  ramie predict DIR FILE...                      writes a probability for each row
  ramie eval DIR FILE...                         gives AUC, log loss and calibration
  ramie inspect DIR                              describes a model
  ramie quantize DIR --out DIR                   makes a copy with int8 tables
  ramie export DIR --out DIR                     makes a library for C
  ramie devices                                  lists the devices
  ramie sample                                   writes a made-up log

Examples:
  ramie sample > clicks.csv
  ramie train clicks.csv --label clicked --time time --out model
  ramie predict model clicks.csv > probabilities.csv

Each command has its own --help, and --version gives Ramie's.
Exit codes: 0 done, 1 a failure, 2 bad options, 3 bad input, 4 a bad or occupied folder, 130 interrupted.
)";

/// Declares a command's options, and gives what then runs it.
using Command = std::function<Exit()> (*)(CLI::App&);

/// Some editors begin a file with a byte-order mark.
struct ConfigFile : CLI::ConfigTOML {
  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    if (file.peek() == 0xef) file.ignore(3);
    return CLI::ConfigTOML::from_config(file);
  }
};

void add_reading(CLI::App& app, Reading& reading) {
  app.add_option("--format", reading.format, "csv has a header, and commas, semicolons, tabs or bars; criteo has none")
      ->check(CLI::IsMember({"csv", "criteo"}));
  app.add_option_function<std::string>(
         "--decimal",
         [&](const std::string& mark) { reading.decimal = mark == "comma" ? Decimal::comma : Decimal::point; },
         "What numbers have before their fraction, where 1,234 leaves a doubt")
      ->check(CLI::IsMember({"point", "comma"}));
  app.add_option("--max-bad-rows", reading.max_bad_rows, "Skip and report so many broken rows, rather than stop")
      ->check(CLI::NonNegativeNumber);
}

std::function<Exit()> train_command(CLI::App& app) {
  static TrainOptions o{.reading = {.format = ""}};
  const auto list = [&](const char* name, std::vector<std::string>& target, const char* help) {
    return app.add_option(name, target, help)->allow_extra_args(false);
  };
  const auto up_to = [](int64_t most) { return CLI::Range(int64_t{1}, most); };
  app.description("Trains a model to predict a column that has two values.");
  app.set_config("--config", "", "A file of these options, with lines like: label = \"clicked\"");
  app.config_formatter(std::make_shared<ConfigFile>());
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.add_option("files,--files", o.files, "The logs, gzipped or not")->required();
  app.add_option("--label", o.extras.label, "The column to predict");
  app.add_option("--out", o.out, "The folder for the model")->required();
  app.add_option("--positive", o.positive,
                 "The label's value whose probability is wanted; by default 1, yes or true, or else the rarer");
  list("--ignore", o.ignore, "Columns to leave out")->delimiter(',');
  list("--number", o.numbers, "Columns that are numbers, whatever they look like")->delimiter(',');
  list("--category", o.categories, "Columns that are categories")->delimiter(',');
  list("--bag", o.bags, "A column of several categories, as COLUMN or COLUMN:SEPARATOR");
  list("--valid", o.valid, "A log to validate on; by default a tenth of the rows is held out");
  app.add_option("--time", o.extras.time, "A column of times, which is no feature; the latest rows are held out");
  app.add_option("--weight", o.extras.weight, "A column that says how much each row counts");
  add_reading(app, o.reading);
  app.add_option("--init-from", o.init_from, "A model to go on from; new ids get new rows");
  app.add_option("--model", o.model, "By default dcn")->check(CLI::IsMember({"dlrm", "dcn"}));
  app.add_option("--width", o.width, "Of the embeddings; by default 16")->check(up_to(1024));
  app.add_option("--batch", o.batch, "Rows in a step; by default by the size of the log")->check(up_to(1 << 20));
  app.add_option("--epochs", o.epochs, "The most passes; by default by the size of the log")->check(up_to(1000));
  list("--sharding", o.sharding, "A kind such as row_wise for all tables, COLUMN=KIND, or a plan in a .json file");
  app.add_option("--rebalance-every", o.rebalance_every, "Steps between moves of the tables to suit their load")
      ->check(CLI::NonNegativeNumber);
  app.option_defaults()->always_capture_default();
  app.add_option("--learning-rate", o.learning_rate)->check(CLI::Range(1e-9, 100.0));
  app.add_option("--max-ids", o.max_ids, "The most values of a column that get rows of their own")
      ->check(up_to(1 << 30));
  app.add_option("--device", o.device, "The kind to train on")->check(CLI::IsMember({"cpu", "cuda", "gpu", "opencl"}));
  app.add_option("--devices", o.devices, "Of each process")->check(CLI::Range(1, 1024));
  app.add_option("--seed", o.seed);
  app.add_option("--checkpoint-every", o.checkpoint_every, "Seconds")->check(CLI::NonNegativeNumber);
  app.add_flag("--resume", o.resume, "Go on with the run that was stopped");
  app.add_flag("--overwrite", o.overwrite, "Replace the model that is there");
  app.footer(R"(Examples:
  ramie train clicks.csv --label clicked --out model
  ramie train today.csv.gz --init-from model --out next
  mpirun -n 4 --bind-to none ramie train day_*.gz --format criteo --out model)");
  return [] { return train(o); };
}

ScoreOptions& add_scoring(CLI::App& app) {
  static ScoreOptions o;
  app.add_option("model", o.model, "The model's folder")->required();
  app.add_option("files", o.files, "Logs, or - for the standard input")->required();
  add_reading(app, o.reading);
  return o;
}

std::function<Exit()> predict_command(CLI::App& app) {
  app.description("Writes CSV with a probability for each row, in order.");
  app.footer("Example:\n  ramie predict model new.csv > probabilities.csv");
  return [&o = add_scoring(app)] { return predict(o), Exit::done; };
}

std::function<Exit()> eval_command(CLI::App& app) {
  ScoreOptions& o = add_scoring(app);
  app.description("Measures a model on rows that have labels.");
  app.add_flag("--json", o.json, "Write the figures as JSON");
  app.footer("Example:\n  ramie eval model test.csv --json");
  return [&o] { return evaluate(o), Exit::done; };
}

std::function<Exit()> inspect_command(CLI::App& app) {
  static std::string model;
  app.description("Checks a model's files, and describes it.");
  app.add_option("model", model, "The model's folder")->required();
  return [] { return inspect(model), Exit::done; };
}

std::function<Exit()> quantize_command(CLI::App& app) {
  static std::string model;
  static std::string out;
  static bool overwrite = false;
  app.description("Makes a smaller copy of a model, for serving.");
  app.add_option("model", model, "The model's folder")->required();
  app.add_option("--out", out, "The folder for the copy")->required();
  app.add_flag("--overwrite", overwrite, "Replace the model that is there");
  app.footer("Example:\n  ramie quantize model --out small");
  return [] { return quantize(model, out, overwrite), Exit::done; };
}

std::function<Exit()> export_command(CLI::App& app) {
  static std::string model;
  static ExportOptions options;
  static ExportSizes sizes;
  app.description("Makes a static library for C of a model, with its preprocessing.");
  app.add_option("model", model, "The model's folder")->required();
  app.add_option("--target", options.target, "By default x86-64-v3, or on Arm aarch64")
      ->check(CLI::IsMember({"x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64", "native"}));
  app.add_flag("!--weights-beside", options.embed_weights, "Leave the weights in a file of their own");
  app.option_defaults()->always_capture_default();
  app.add_option("--out", options.directory, "The folder for the files");
  app.add_option("--name", options.name, "Of the function and the files");
  app.add_option("--rows", sizes.rows, "In each call")->check(CLI::Range(1, 1 << 16));
  app.add_option("--text-bytes", sizes.text_bytes, "The room for a category, with its final zero")
      ->check(CLI::Range(int64_t{8}, kLongestHashed));
  app.add_option("--bag-items", sizes.bag_items, "The room in a bag")->check(CLI::Range(1, 4096));
  app.footer("Example:\n  ramie export model --name clicks --out library");
  return [] { return export_folder(model, options, sizes), Exit::done; };
}

std::function<Exit()> devices_command(CLI::App& app) {
  app.description("Lists the devices.");
  return [] { return list_devices(), Exit::done; };
}

std::function<Exit()> sample_command(CLI::App& app) {
  static int64_t rows = 50'000;
  static std::string format = "csv";
  static std::uint64_t seed = 0;
  app.description("Writes a made-up log of clicks.");
  app.option_defaults()->always_capture_default();
  app.add_option("--rows", rows)->check(CLI::NonNegativeNumber);
  app.add_option("--format", format)->check(CLI::IsMember({"csv", "criteo"}));
  app.add_option("--seed", seed, "Logs of other seeds have other rows from the same users and items");
  return [] { return write_sample(rows, format, seed), Exit::done; };
}

// Each command is an application of its own, since CLI11 reads no config file for a subcommand.
Exit run(int argc, char** argv) {
  const std::map<std::string, Command> commands = {{"train", train_command},       {"predict", predict_command},
                                                   {"eval", eval_command},         {"inspect", inspect_command},
                                                   {"quantize", quantize_command}, {"export", export_command},
                                                   {"devices", devices_command},   {"sample", sample_command}};
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "--version") return fmt::print("ramie {}\n", RAMIE_VERSION_TEXT), Exit::done;
  if (name == "--help" || name == "-h" || name == "help") return fmt::print("{}", kOverview), Exit::done;
  if (!commands.contains(name))
    refuse(Exit::usage, "{}\n\n{}", name.empty() ? "needs a command" : "there is no command " + in_quotes(name),
           kOverview);
  CLI::App app("", "ramie " + name);
  const std::function<Exit()> command = commands.at(name)(app);
  try {
    app.parse(argc - 1, argv + 1);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::done : Exit::usage;
  }
  const Exit code = command();
  if (std::fflush(stdout) != 0) refuse(Exit::failure, "cannot write the output: {}", std::strerror(errno));
  return code;
}

Exit code_for(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return refusal->code;
  const bool is_of_folder =
      dynamic_cast<const io::FileError*>(&error) || dynamic_cast<const std::filesystem::filesystem_error*>(&error);
  return is_of_folder ? Exit::bad_folder : Exit::failure;
}

}  // namespace
}  // namespace ramie::app

int main(int argc, char** argv) try {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  return static_cast<int>(ramie::app::run(argc, argv));
} catch (const std::exception& error) {
  std::fprintf(stderr, "ramie: %s\n", error.what());
  return static_cast<int>(ramie::app::code_for(error));
}
