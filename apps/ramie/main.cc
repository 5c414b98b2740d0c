#include <fmt/format.h>
#include <ramie/config.h>
#include <ramie/device.h>
#include <ramie/distributed.h>
#include <ramie/io.h>
#include <ramie/tabular.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstring>

#include "sample.h"

namespace ramie::app {
namespace {

using namespace tabular;

constexpr const char* kOverview = R"(ramie: from a log of events to predictions and recommendations.

  ramie train FILE... --label COLUMN --out DIR   trains a model
  ramie predict DIR FILE...                      writes a prediction for each row
  ramie recommend DIR [FILE...]                  writes the best items for each user
  ramie eval DIR FILE...                         measures a model
  ramie inspect DIR [FILE...]                    describes a model, and which columns matter
  ramie embeddings DIR [FILE...]                 writes a vector for each id
  ramie quantize DIR --out DIR                   makes a copy with smaller tables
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

enum class Exit : unsigned char { done = 0, failure = 1, usage = 2, bad_input = 3, bad_folder = 4, interrupted = 130 };

/// Declares a command's options, and gives what then runs it.
using Command = std::function<void()> (*)(CLI::App&);

volatile std::sig_atomic_t is_interrupted = 0;

Listener terminal() {
  return {[](const std::string& line) { std::cout << line << '\n'
                                                  << std::flush; },
          [](const std::string& line) { std::cerr << line + '\n'; }, [] { return is_interrupted != 0; }};
}

/// Some editors begin a file with a byte-order mark.
struct ConfigFile : CLI::ConfigTOML {
  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    if (file.peek() == 0xef) file.ignore(3);
    return CLI::ConfigTOML::from_config(file);
  }
};

CLI::Option* add_list(CLI::App& app, const char* name, std::vector<std::string>& target, const char* help) {
  return app.add_option(name, target, help)->allow_extra_args(false);
}

void add_reading(CLI::App& app, Logs& logs) {
  app.add_option("--format", logs.format, "criteo has 40 columns and no header; any other is told from the file")
      ->check(CLI::IsMember({"csv", "criteo"}));
  app.add_flag("!--no-header", logs.has_header, "The text has no header; its columns are c1, c2 and so on");
  add_list(app, "--columns", logs.columns, "The names of the columns of text that has no header")->delimiter(',');
  app.add_option_function<std::string>(
         "--decimal", [&](const std::string& mark) { logs.decimal = mark == "comma" ? ',' : '.'; },
         "What numbers have before their fraction, where 1,234 leaves a doubt")
      ->check(CLI::IsMember({"point", "comma"}));
  app.add_option("--max-bad-rows", logs.max_bad_rows, "Skip and report so many broken rows, rather than stop")
      ->check(CLI::NonNegativeNumber);
}

std::function<void()> train_command(CLI::App& app) {
  static TrainOptions o;
  static std::vector<std::string> valid;
  app.description("Trains a model that predicts columns of a log, or one that recommends.");
  app.set_config("--config", "", "A file of these options, with lines like: label = \"clicked\"");
  app.config_formatter(std::make_shared<ConfigFile>());
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.add_option("files,--files", o.logs.files, "The logs: CSV, JSON Lines, Parquet or Arrow, or folders of those")
      ->required();
  add_list(app, "--label", o.labels,
           "The columns to predict: of two classes, of numbers, or with a threshold as in 'rating>=4'");
  app.add_option("--out", o.out, "The folder for the model")->required();
  app.add_option("--positive", o.positive,
                 "The first label's value whose probability is wanted; by default 1, yes or true, or else the rarer");
  add_list(app, "--ignore", o.ignore, "Columns to leave out")->delimiter(',');
  add_list(app, "--number", o.numbers, "Columns that are numbers, whatever they look like")->delimiter(',');
  add_list(app, "--category", o.categories, "Columns that are categories")->delimiter(',');
  add_list(app, "--bag", o.bags, "A column of several categories, as COLUMN or COLUMN:SEPARATOR");
  add_list(app, "--timestamp", o.timestamps,
           "Columns whose hour and weekday matter, even if they are counts since 1970")
      ->delimiter(',');
  add_list(app, "--valid", valid, "A log to validate on; by default a tenth of the rows is held out");
  app.add_option("--time", o.time, "A column of times, which is no feature; the latest rows are held out");
  app.add_option("--weight", o.weight, "A column that says how much each row counts");
  app.add_option("--user", o.user, "The column of users, for a history or for two towers");
  app.add_option("--item", o.item, "The column of items, likewise");
  app.add_option("--history", o.history, "How many of its user's earlier items a row sees, such as 32");
  app.add_option("--history-from", o.history_from,
                 "A column that lists those, the latest last; by default they come from earlier rows");
  add_reading(app, o.logs);
  app.add_option("--init-from", o.init_from, "A model to go on from; ids and columns may be new");
  app.add_option("--model", o.model, "dcn, which is the default, dlrm or two-tower");
  app.add_option("--width", o.width, "Of the embeddings; by default 16, or 32 for two towers");
  app.add_option("--batch", o.batch, "Rows in a step; by default by the size of the log");
  app.add_option("--epochs", o.epochs, "The most passes; by default by the size of the log");
  add_list(app, "--sharding", o.sharding,
           "A kind such as row_wise for all tables, COLUMN=KIND, or a plan in a .json file");
  app.add_option("--rebalance-every", o.rebalance_every, "Steps between moves of the tables to suit their load");
  app.add_option("--tables-on-disk", o.tables_on_disk,
                 "A folder for the tables while they train, if memory is too small");
  app.option_defaults()->always_capture_default();
  app.add_option("--learning-rate", o.learning_rate);
  app.add_option("--max-ids", o.max_ids, "The most values of a column that get rows of their own");
  app.add_option("--device", o.device, "The kind to train on")->check(CLI::IsMember({"cpu", "cuda", "gpu", "opencl"}));
  app.add_option("--devices", o.devices, "Of each process")->check(CLI::Range(1, 1024));
  app.add_option("--seed", o.seed);
  app.add_option("--checkpoint-every", o.checkpoint_every, "Seconds");
  app.add_flag("--resume", o.resume, "Go on with the run that was stopped");
  app.add_flag("--overwrite", o.overwrite, "Replace the model that is there");
  app.footer(R"(Examples:
  ramie train clicks.csv --label clicked --out model
  ramie train today.csv.gz --init-from model --out next
  ramie train ratings.parquet --model two-tower --user user --item movie --label 'rating>=4' --out towers
  mpirun -n 4 --bind-to none ramie train day_*.gz --format criteo --out model)");
  return [] {
    if (!valid.empty()) o.valid.emplace(o.logs).files = valid;
    config::update("cpu_devices", o.devices);
    distributed::initialize();
    for (const int signal : {SIGINT, SIGTERM}) {
      std::signal(signal, [](int own) {
        is_interrupted = 1;
        if (own == SIGINT) std::signal(own, SIG_DFL);
      });
    }
    train(o, terminal());
  };
}

/// What the commands that read a model share.
struct Use {
  std::string model;
  Logs logs;
  RankOptions ranking;
  Output output{std::cout};
};

Use& add_model_and_logs(CLI::App& app, const char* help, bool are_required) {
  static Use o;
  app.add_option("model", o.model, "The model's folder")->required();
  app.add_option("files", o.logs.files, help)->required(are_required);
  add_reading(app, o.logs);
  return o;
}

void add_ranking(CLI::App& app, RankOptions& ranking) {
  app.add_option("-k", ranking.k, "How many items a two-tower model gives each user")->capture_default_str();
  app.add_flag("--keep-seen", ranking.keep_seen, "A user may be given the items that they had in training");
}

void add_json_lines(CLI::App& app, Output& output) {
  app.add_flag("--json", output.is_json, "Write JSON Lines, and not CSV");
}

std::function<void()> predict_command(CLI::App& app) {
  static std::vector<std::string> keep;
  Use& o = add_model_and_logs(app, "Logs, or - for the standard input", true);
  app.description("Writes a prediction for each row, in order.");
  add_list(app, "--keep", keep, "Columns to write beside it, such as an id")->delimiter(',');
  add_json_lines(app, o.output);
  app.footer("Example:\n  ramie predict model new.csv --keep id > probabilities.csv");
  return [&o] { write_predictions(o.model, o.logs, keep, o.output, terminal()); };
}

std::function<void()> recommend_command(CLI::App& app) {
  Use& o = add_model_and_logs(app, "Logs that name the users; by default all that the model knows", false);
  app.description("Writes the best items for each user, from a two-tower model.");
  add_ranking(app, o.ranking);
  add_json_lines(app, o.output);
  app.footer("Example:\n  ramie recommend towers -k 10 > best.csv");
  return [&o] { write_recommendations(o.model, o.logs, o.ranking, o.output, terminal()); };
}

std::function<void()> embeddings_command(CLI::App& app) {
  static std::string column;
  Use& o = add_model_and_logs(app, "Logs that have the ids; a two-tower model knows its users and items", false);
  app.description("Writes a vector for each id of a column.");
  app.add_option("--column", column, "By default the item's");
  add_json_lines(app, o.output);
  app.footer("Example:\n  ramie embeddings towers > items.csv");
  return [&o] { write_embeddings(o.model, column, o.logs, o.output, terminal()); };
}

std::function<void()> eval_command(CLI::App& app) {
  Use& o = add_model_and_logs(app, "Logs, or - for the standard input", true);
  app.description("Measures a model on rows that have labels.");
  add_ranking(app, o.ranking);
  app.add_flag("--json", o.output.is_json, "Write the figures as JSON");
  app.footer("Example:\n  ramie eval model test.csv --json");
  return [&o] {
    const Evaluation figures = evaluate(o.model, o.logs, o.ranking, terminal());
    std::cout << (o.output.is_json ? to_json(figures) : to_string(figures)) << '\n';
  };
}

std::function<void()> inspect_command(CLI::App& app) {
  static std::string page;
  Use& o = add_model_and_logs(app, "Logs with labels, on which to find the columns that matter", false);
  app.description("Checks a model's files, and describes it.");
  app.add_option("--report", page, "A file of HTML, for the learning curve and, with logs, ROC and calibration");
  app.footer("Example:\n  ramie inspect model test.csv --report report.html");
  return [&o] {
    if (!page.empty() && !page.ends_with(".html") && !page.ends_with(".htm"))
      throw OptionError("--report needs a name that ends in .html");
    const Inspection found = inspect(o.model, o.logs, terminal());
    std::cout << found.text;
    if (!page.empty() && !(std::ofstream(page) << found.html << std::flush))
      throw Error(fmt::format("cannot write {}: {}", page, std::strerror(errno)));
  };
}

std::function<void()> quantize_command(CLI::App& app) {
  static std::string model;
  static std::string out;
  static QuantizeOptions options;
  app.description("Makes a smaller copy of a model, for serving.");
  app.add_option("model", model, "The model's folder")->required();
  app.add_option("--out", out, "The folder for the copy")->required();
  app.add_option("--bits", options.bits, "For each weight of the tables")
      ->capture_default_str()
      ->check(CLI::IsMember({4, 8}));
  app.add_flag("--overwrite", options.overwrite, "Replace the model that is there");
  app.footer("Example:\n  ramie quantize model --out small");
  return [] {
    quantize(model, out, options);
    std::cout << fmt::format("{} has the model with int{} tables\n", out, options.bits);
  };
}

std::function<void()> export_command(CLI::App& app) {
  static std::string model;
  static LibraryOptions options;
  app.description("Makes a static library for C of a model, with its preprocessing.");
  app.add_option("model", model, "The model's folder")->required();
  app.add_option("--target", options.target, "By default x86-64-v3, or on Arm aarch64")
      ->check(CLI::IsMember({"x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64", "native"}));
  app.add_flag("!--weights-beside", options.embed_weights, "Leave the weights in a file of their own");
  app.option_defaults()->always_capture_default();
  app.add_option("--out", options.directory, "The folder for the files");
  app.add_option("--name", options.name, "Of the function and the files");
  app.add_option("--rows", options.rows, "In each call")->check(CLI::Range(1, 1 << 16));
  app.add_option("--text-bytes", options.text_bytes, "The room for a category, with its final zero");
  app.add_option("--bag-items", options.bag_items, "The room in a bag")->check(CLI::Range(1, 4096));
  app.footer("Example:\n  ramie export model --name clicks --out library");
  return [] { std::cout << export_library(model, options).string() << " declares the model\n"; };
}

std::function<void()> devices_command(CLI::App& app) {
  app.description("Lists the devices.");
  return [] {
    distributed::initialize();
    if (process_index() != 0) return;
    for (const Device device : devices())
      std::cout << fmt::format("{}  in process {}\n", device.name(), device.process_index());
    for (const char* kind : {"cuda", "opencl"}) {
      try {
        for (const Device device : devices(kind)) std::cout << fmt::format("{}  {}\n", device.name(), device.model());
      } catch (const Error& error) {
        std::cerr << fmt::format("{}: {}\n", kind, error.what());
      }
    }
  };
}

std::function<void()> sample_command(CLI::App& app) {
  static int64_t rows = 50'000;
  static std::string format = "csv";
  static std::uint64_t seed = 0;
  app.description("Writes a made-up log of clicks, or of ratings.");
  app.option_defaults()->always_capture_default();
  app.add_option("--rows", rows)->check(CLI::NonNegativeNumber);
  app.add_option("--format", format)->check(CLI::IsMember({"csv", "criteo", "ratings"}));
  app.add_option("--seed", seed, "Logs of other seeds have other rows from the same users and items");
  return [] { write_sample(rows, format, seed); };
}

// Each command is an application of its own, since CLI11 reads no config file for a subcommand.
Exit run(int argc, char** argv) {
  const std::map<std::string, Command> commands = {{"train", train_command},         {"predict", predict_command},
                                                   {"eval", eval_command},           {"inspect", inspect_command},
                                                   {"quantize", quantize_command},   {"export", export_command},
                                                   {"recommend", recommend_command}, {"embeddings", embeddings_command},
                                                   {"devices", devices_command},     {"sample", sample_command}};
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "--version") return fmt::print("ramie {}\n", RAMIE_VERSION_TEXT), Exit::done;
  if (name == "--help" || name == "-h" || name == "help") return fmt::print("{}", kOverview), Exit::done;
  if (!commands.contains(name))
    throw OptionError(fmt::format(
        "{}\n\n{}", name.empty() ? "needs a command" : fmt::format("there is no command {:?}", name), kOverview));
  CLI::App app("", "ramie " + name);
  const std::function<void()> command = commands.at(name)(app);
  try {
    app.parse(argc - 1, argv + 1);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::done : Exit::usage;
  }
  command();
  if (!std::cout.flush() || std::fflush(stdout) != 0)
    throw Error(fmt::format("cannot write the output: {}", std::strerror(errno)));
  return Exit::done;
}

Exit code_for(const std::exception& error) {
  if (dynamic_cast<const OptionError*>(&error)) return Exit::usage;
  if (dynamic_cast<const InputError*>(&error)) return Exit::bad_input;
  if (dynamic_cast<const Interrupted*>(&error)) return Exit::interrupted;
  const bool is_of_folder =
      dynamic_cast<const io::FileError*>(&error) || dynamic_cast<const std::filesystem::filesystem_error*>(&error);
  return is_of_folder ? Exit::bad_folder : Exit::failure;
}

}  // namespace
}  // namespace ramie::app

int main(int argc, char** argv) try {
  return static_cast<int>(ramie::app::run(argc, argv));
} catch (const std::exception& error) {
  std::fprintf(stderr, "ramie: %s\n", error.what());
  return static_cast<int>(ramie::app::code_for(error));
}
