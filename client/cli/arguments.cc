// The client's only file that includes CLI11, which is slow to compile.

#include "cli/arguments.h"

#include <functional>
#include <iostream>
#include <limits>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "cli/help.h"
#include "core/base/text.h"
#include "core/flags/command_line.h"
#include "utf8_validity.h"

namespace tilecast::cli {
namespace {

// Calls `on_value` with each value of the option.
CLI::Option* AddOption(CLI::App& app, const std::string& names, const std::string& value_name,
                       const std::string& help, const std::function<void(std::string)>& on_value) {
  return app.add_option(names, CLI::callback_t(), help)->type_name(value_name)->each(on_value);
}

template <class Text>
CLI::Option* AddStringOption(CLI::App& app, const std::string& names, const std::string& value_name,
                             const std::string& help, Text& text) {
  return AddOption(app, names, value_name, help,
                   [&](std::string value) { text = std::move(value); });
}

CLI::Option* AddSpecNameOption(CLI::App& app, const std::string& flag, const std::string& help,
                               SpecArgument& spec) {
  return AddOption(app, flag, flag.starts_with('-') ? "NAME" : "", help,
                   [flag, &spec](const std::string& name) {
                     if (!utf8_range::IsStructurallyValid(name))
                       throw CLI::ValidationError(flag, "the value is not UTF-8");
                     spec.name = name;
                   });
}

// Parses decimal only; CLI11 would read "010" as 8.
template <class Integer>
CLI::Option* AddIntegerOption(CLI::App& app, const std::string& name, const std::string& help,
                              Integer& count, int minimum,
                              int64_t maximum = std::numeric_limits<Integer>::max()) {
  return AddOption(app, name, "N", help, [=, &count](const std::string& value) {
    if (absl::SimpleAtoi(value, &count) && count >= minimum && count <= maximum) return;
    throw CLI::ValidationError(name,
                               absl::StrCat("expected an integer from ", minimum, " to ", maximum));
  });
}

template <class Seconds>
void AddSecondsOption(CLI::App& app, const std::string& name, const std::string& help,
                      Seconds& seconds) {
  AddOption(app, name, "SECONDS", help, [name, &seconds](const std::string& value) {
    double number = 0;
    const bool valid = absl::SimpleAtod(value, &number) && number > 0;
    if (!valid) throw CLI::ValidationError(name, "expected a number of seconds above 0");
    seconds = number;
  });
}

class Parser {
 public:
  Parser() {
    app_.require_subcommand(1)->fallthrough()->footer(kMainHelp);
    app_.get_formatter()->enable_footer_formatting(false);
    app_.set_version_flag("--version", "tilecast " TILECAST_VERSION);
    AddBackendOptions();
    AddSecondsOption(app_, "--timeout", "The timeout of each call", args_.timeout_seconds);
    AddIntegerOption(app_, "--attempts", "Attempts while the server is unavailable (default 3)",
                     args_.attempts, 1);
    AddFlag(app_, "--json", "Print JSON, for scripts", args_.json);
    AddSecurity();
    AddTensorCommands();
    AddSpecCommands();
    AddCommand(app_, Command::kHealth, "health", "Ask whether the server is serving", kHealthHelp);
    AddBench();
    RejectVersionFlagInCommands(app_);
  }

  std::variant<Arguments, ExitStatus> Parse(std::span<const char* const> arguments) {
    if (arguments.empty()) {
      std::cerr << app_.help();
      return kUsageError;
    }
    try {
      ParseCommandLine(app_, arguments);
      if (!args_.local) ReadConnectionVariables();
      return args_;
    } catch (const CLI::Success& help_or_version) {
      app_.exit(help_or_version);
      return kSuccess;
    } catch (const CLI::ParseError& error) {
      std::cerr << "tilecast: " << EscapeControlCharacters(error.what())
                << "\nRun with --help for usage and examples.\n";
      return kUsageError;
    }
  }

 private:
  // Adds a hidden flag that only fails, with `advice`.
  static void AddRejectedFlag(CLI::App& app, const std::string& name, const std::string& advice) {
    app.add_flag(name)->group("")->trigger_on_parse()->each([=](const std::string& /*value*/) {
      throw CLI::ParseError(absl::StrCat(name, ": ", advice), CLI::ExitCodes::ExtrasError);
    });
  }

  // The top-level --version would otherwise exit with 0 without running the command.
  void RejectVersionFlagInCommands(CLI::App& parent) {
    for (CLI::App* command : parent.get_subcommands({})) {
      command->fallthrough(false);  // So that lookups and additions see only its own flags.
      if (command->get_option_no_throw("--version") == nullptr) {
        AddRejectedFlag(*command, "--version",
                        command->get_option_no_throw("--spec-version") != nullptr
                            ? "use --spec-version to select the version of a spec"
                            : "this command has no such flag");
      }
      command->fallthrough(true)->preparse_callback([this](size_t /*argument_count*/) {
        if (app_.count("--version") > 0)
          throw CLI::ValidationError("--version", "takes no command");
      });
      RejectVersionFlagInCommands(*command);
    }
  }

  static CLI::Option* AddFlag(CLI::App& app, const std::string& name, const std::string& help,
                              bool& flag) {
    return app.add_flag_callback(name, [&] { flag = true; }, help);
  }

  CLI::App& AddCommand(CLI::App& parent, Command command, const std::string& name,
                       const std::string& summary, const std::string& examples) {
    CLI::App& app = *parent.add_subcommand(name, summary);
    app.require_subcommand(0)->footer(examples);
    return *app.callback([this, command] { args_.command = command; });
  }

  void AddBackendOptions() {
    CLI::Option* server = AddStringOption(
        app_, "--server", "ADDR",
        "HOST:PORT, unix:PATH or ipv4:IP:PORT,IP:PORT (default: TILECAST_SERVER, else " +
            args_.server + ")",
        args_.server);
    CLI::Option* local =
        AddFlag(app_, "--local", "Run in this process, with no server", args_.local)
            ->excludes(server);
    AddOption(app_, "--specs", "PATH", "A spec file, or a directory of them; may be repeated",
              [this](std::string path) { args_.local_spec_paths.push_back(std::move(path)); })
        ->take_all()
        ->needs(local);
  }

  // These have no envname(): one must not conflict with --local, and the other has no flag.
  void ReadConnectionVariables() {
    if (app_.count("--server") == 0) {
      args_.server = GetEnvironmentVariable("TILECAST_SERVER").value_or(args_.server);
    }
    if (args_.token_file.empty())
      args_.token = GetEnvironmentVariable("TILECAST_TOKEN").value_or("");
  }

  void AddTlsOption(const std::string& name, const std::string& value_name,
                    const std::string& variable, const std::string& help, std::string& text) {
    AddOption(app_, name, value_name, help, [this, &text](std::string value) {
      text = std::move(value);
      args_.tls = true;
    })->envname(variable);
  }

  // TILECAST_TLS_CERT, TILECAST_TLS_KEY and TILECAST_INSECURE are not read: they configure the
  // server, whose environment this program may share.
  void AddSecurity() {
    app_.add_flag_callback(
            "--tls", [this] { args_.tls = true; }, "Use TLS, as every --tls-* flag implies")
        ->envname("TILECAST_TLS");
    AddTlsOption("--tls-ca", "FILE", "TILECAST_TLS_CA", "Trust these authorities, not the system's",
                 args_.tls_ca);
    AddTlsOption("--tls-cert", "FILE", "TILECAST_CLIENT_CERT", "A certificate for mutual TLS",
                 args_.tls_cert);
    AddTlsOption("--tls-key", "FILE", "TILECAST_CLIENT_KEY", "Its key", args_.tls_key);
    AddTlsOption("--tls-server-name", "NAME", "TILECAST_TLS_SERVER_NAME",
                 "The name on the server's certificate", args_.tls_server_name);
    AddStringOption(app_, "--token-file", "FILE",
                    "Holds a bearer token (default: TILECAST_TOKEN's value)", args_.token_file)
        ->envname("TILECAST_TOKEN_FILE");
    AddRejectedFlag(app_, "--token", "pass a token in TILECAST_TOKEN or in a --token-file");
    AddFlag(app_, "--insecure", "Let a token go to another machine without TLS", args_.insecure);
  }

  CLI::Option* AddInput(CLI::App& app) {
    CLI::Option* input = AddStringOption(
        app, "IN", "", "A literal, a .npy, .pb, .pbtxt or .json file, or - for standard input",
        args_.input);
    AddStringOption(app, "--dtype", "DTYPE",
                    "A literal's dtype (default: its spec's, else as in NumPy)", args_.dtype);
    AddStringOption(app, "--input-format", "FORMAT", "literal, npy, pb, pbtxt or json",
                    args_.input_format);
    return input;
  }

  static void AddSpecModifiers(CLI::App& app, const std::string& prefix, CLI::Option* name,
                               SpecArgument& spec) {
    AddIntegerOption(app, prefix + "spec-version",
                     "The version of " + name->get_name() + " (default: the latest)", spec.version,
                     0)
        ->needs(name);
    AddIntegerOption(app, prefix + "batch-dims",
                     "Leading dimensions that " + name->get_name() + " does not describe",
                     spec.batch_dims, 0)
        ->needs(name);
  }

  static CLI::Option* AddSpec(CLI::App& app, const std::string& prefix, const std::string& help,
                              SpecArgument& spec) {
    CLI::Option* name = AddSpecNameOption(app, prefix + "spec", help, spec);
    AddSpecModifiers(app, prefix, name, spec);
    return name;
  }

  CLI::Option* AddOp(CLI::App& app, OpArgument::Kind kind, const std::string& flag,
                     const std::string& value_name, const std::string& help) {
    return AddOption(app, flag, value_name, help, [this, kind, flag](std::string value) {
      args_.ops.push_back({kind, flag, std::move(value)});
    });
  }

  void AddCastOptions(CLI::App& app) {
    AddFlag(app, "--truncate", "Round floats toward zero, not to nearest", args_.truncate);
    AddStringOption(app, "--overflow", "MODE", "refuse (the default), saturate or wrap",
                    args_.overflow);
  }

  void AddOps(CLI::App& app) {
    using enum OpArgument::Kind;
    const auto add_op = [&](OpArgument::Kind kind, const char* flag, const char* value_name,
                            const char* help) {
      // Triggering on parse keeps the ops in command-line order.
      return AddOp(app, kind, flag, value_name, help)->trigger_on_parse()->group("Ops");
    };
    add_op(kCast, "--cast", "DTYPE", "Cast; append ,saturate ,wrap or ,truncate as needed");
    add_op(kAdd, "--add", "OPERAND", "Add a number, a list such as 1,2,3, or a nested literal");
    add_op(kSubtract, "--subtract", "OPERAND", "Subtract an operand");
    add_op(kMultiply, "--multiply", "OPERAND", "Multiply by an operand");
    add_op(kDivide, "--divide", "OPERAND", "Divide by an operand");
    add_op(kClip, "--clip", "MIN,MAX", "Clip to two literals; an empty side is unbounded");
    CLI::Option* clip_spec =
        add_op(kClipToSpec, "--clip-spec", "NAME", "Clip to the bounds of a spec");
    add_op(kTile, "--tile", "M,N,...", "Tile by these multiples");
    add_op(kTranspose, "--transpose", "AXES", "Permute the dimensions, as in 0,3,1,2");
    add_op(kReshape, "--reshape", "M,N,...", "Reshape; one size may be -1");
    add_op(kSlice, "--slice", "RANGES", "Keep START:STOP of each dimension, as in :,16:240,:3");
    add_op(kReverse, "--reverse", "AXES", "Reverse these dimensions; -1 is the last");
    AddCastOptions(app);
    AddSpecModifiers(app, "--clip-", clip_spec, args_.clip_spec);
  }

  void AddChecks(CLI::App& app) {
    AddSpec(app, "--", "Check the input against this spec", args_.spec);
    AddSpec(app, "--output-", "Check the result against this spec", args_.output_spec);
  }

  void AddTensorCommands() {
    CLI::App& tile = AddCommand(app_, Command::kTransform, "tile", "Repeat a tensor", kTileHelp);
    AddOp(tile, OpArgument::Kind::kTile, "--multiples", "M,N,...", "One per dimension")->required();
    CLI::App& cast = AddCommand(app_, Command::kTransform, "cast", "Change a dtype", kCastHelp);
    AddOp(cast, OpArgument::Kind::kCast, "--to", "DTYPE", "The new dtype")->required();
    AddCastOptions(cast);
    CLI::App& transform = AddCommand(app_, Command::kTransform, "transform",
                                     "Apply ops in the order given", kTransformHelp);
    AddOps(transform);
    for (CLI::App* app : {&tile, &cast, &transform}) {
      AddInput(*app)->required();
      AddStringOption(*app, "-o,--output", "FILE", "A .npy, .pb, .pbtxt or .json file, or -",
                      args_.output);
      AddStringOption(*app, "--output-format", "FORMAT", "npy, pb, pbtxt or json",
                      args_.output_format);
      AddChecks(*app);
      AddFlag(*app, "--dry-run", "Run every check, but fetch no values", args_.dry_run);
    }
    CLI::App& validate = AddCommand(app_, Command::kValidate, "validate",
                                    "Check a tensor against a spec", kValidateHelp);
    AddInput(validate)->required();
    AddSpec(validate, "--", "The spec", args_.spec)->required();
  }

  void AddSpecCommands() {
    CLI::App& spec = *app_.add_subcommand("spec", "Register, get, list or delete specs");
    spec.require_subcommand(1)->footer(kSpecHelp);

    CLI::App& add = AddCommand(spec, Command::kRegisterSpec, "register",
                               "Register specs from files, or one from flags", kRegisterHelp);
    CLI::Option* files =
        AddOption(add, "FILE", "", "Specs as .pbtxt, .json or .pb",
                  [this](std::string file) { args_.spec_files.push_back(std::move(file)); })
            ->expected(1, -1)
            ->allow_extra_args();
    AddSpecNameOption(add, "--name", "The spec's name", args_.spec);
    AddStringOption(add, "--dtype", "DTYPE", "Its dtype", args_.dtype)->excludes(files);
    AddStringOption(add, "--shape", "M,N,...",
                    "-1 for any size, [] for a scalar (default: any shape)", args_.shape)
        ->excludes(files);
    AddStringOption(add, "--min", "LITERAL", "The inclusive minimum", args_.minimum)
        ->excludes(files);
    AddStringOption(add, "--max", "LITERAL", "The inclusive maximum", args_.maximum)
        ->excludes(files);

    CLI::App& get = AddCommand(spec, Command::kGetSpec, "get", "Show a spec", kSpecHelp);
    AddSpecNameOption(get, "NAME", "The spec", args_.spec)->required();
    AddIntegerOption(get, "--version", "Its version (default: the latest)", args_.spec.version, 0);
    AddStringOption(get, "-o,--output", "FILE", "Save it as .pbtxt, .json or .pb", args_.output);

    AddCommand(spec, Command::kListSpecs, "list", "List the latest versions", kSpecHelp);
    CLI::App& remove = AddCommand(spec, Command::kDeleteSpec, "delete",
                                  "Delete all versions of a spec", kSpecHelp);
    AddSpecNameOption(remove, "NAME", "The spec", args_.spec)->required();
  }

  void AddBench() {
    CLI::App& bench =
        AddCommand(app_, Command::kBench, "bench", "Load-test a server of your own", kBenchHelp);
    CLI::Option* input = AddInput(bench);
    AddStringOption(bench, "--shape", "M,N,...",
                    "Without IN, send zeros of this shape (default 256)", args_.shape)
        ->excludes(input);
    AddOps(bench);
    AddChecks(bench);
    AddIntegerOption(bench, "--clients", "Connections, each with a thread (default 1)",
                     args_.clients, 1, 1024);
    AddIntegerOption(bench, "--batch", "Send batches of N tensors", args_.batch, 1, 1'000'000);
    AddSecondsOption(bench, "--duration", "How long to run (default 3)", args_.duration_seconds);
  }

  Arguments args_;
  CLI::App app_{"Transforms tensors and checks them against specs.", "tilecast"};
};

}  // namespace

std::variant<Arguments, ExitStatus> ParseArguments(std::span<const char* const> arguments) {
  return Parser().Parse(arguments);
}

}  // namespace tilecast::cli
