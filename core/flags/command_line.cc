#include "core/flags/command_line.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string_view>
#include <vector>

namespace tilecast {
namespace {

// CLI11 recognizes its syntax by an argument's first character, so it leaves a prefixed value
// intact. A transform on each option removes the prefix.
constexpr char kValuePrefix = '\x1f';

std::string AddValuePrefix(std::string_view value) { return kValuePrefix + std::string(value); }

std::string RemoveValuePrefix(std::string value) {
  if (value.starts_with(kValuePrefix)) value.erase(0, 1);
  return value;
}

bool TakesValue(const CLI::Option& option) { return option.get_items_expected_max() > 0; }

// A command that falls through lists its parent's options too, so the result is a set.
void CollectOptions(CLI::App& app, std::set<CLI::Option*>& options) {
  options.insert_range(app.get_options());
  for (CLI::App* command : app.get_subcommands({})) CollectOptions(*command, options);
}

void InstallPrefixRemoval(CLI::App& app) {
  const auto remove_prefix = [](std::string& value) {
    value = RemoveValuePrefix(std::move(value));
    return std::string(value.empty() ? "the value is empty" : "");
  };
  std::set<CLI::Option*> options;
  CollectOptions(app, options);
  for (CLI::Option* option : options) {
    if (TakesValue(*option)) option->transform(CLI::Validator(remove_prefix, ""));
  }
}

// False for "-" and for negative numbers.
bool HasFlagSyntax(std::string_view argument) {
  if (argument.size() < 2 || argument[0] != '-') return false;
  const std::string head = CLI::detail::to_lower(std::string(argument.substr(1, 3)));
  return !std::string_view("0123456789.").contains(head[0]) && head != "inf" && head != "nan";
}

struct Flag {
  std::string name;
  std::optional<std::string> attached_value;  // As in "--name=value" and "-ovalue".
  const CLI::Option* option = nullptr;        // Null if the flag is unknown.
};

Flag ParseFlag(const CLI::App& command, const std::string& argument) {
  const bool is_long = argument.starts_with("--");
  const size_t name_size = is_long ? argument.find('=') : 2;
  Flag flag{.name = argument.substr(0, name_size)};
  if (name_size < argument.size())
    flag.attached_value = argument.substr(name_size + (is_long ? 1 : 0));
  flag.option = command.get_option_no_throw(flag.name);
  if (!is_long && flag.attached_value && flag.option && !TakesValue(*flag.option)) {
    return {.name = argument};
  }
  return flag;
}

// Any "--name" counts, so that a misspelled flag does not become the previous flag's value.
bool IsFlag(const CLI::App& command, const std::string& argument) {
  return argument.starts_with("--") ||
         (HasFlagSyntax(argument) && ParseFlag(command, argument).option != nullptr);
}

CLI::ParseError MakeUnexpectedArgumentError(const std::string& argument) {
  return {"unexpected argument " + argument, CLI::ExitCodes::ExtrasError};
}

// Returns `flag` as a single argument.
std::string EncodeFlag(const Flag& flag) {
  if (!flag.attached_value) return flag.name;
  if (flag.attached_value->empty()) throw CLI::ValidationError(flag.name, "the value is empty");
  if (!TakesValue(*flag.option)) return flag.name + '=' + *flag.attached_value;
  return flag.name + (flag.name.starts_with("--") ? "=" : "") +
         AddValuePrefix(*flag.attached_value);
}

struct EncodedArguments {
  std::vector<std::string> arguments;
  std::set<const CLI::Option*> options;  // Those that `arguments` set.
};

EncodedArguments EncodeArguments(const CLI::App& app, std::span<const char* const> arguments) {
  EncodedArguments encoded;
  const CLI::App* command = &app;
  bool flags_ended = false;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string argument = arguments[index];
    if (!flags_ended && argument == "--") {
      flags_ended = true;
    } else if (!flags_ended && HasFlagSyntax(argument)) {
      Flag flag = ParseFlag(*command, argument);
      // The error omits the flag's value, which may be a secret.
      if (!flag.option) throw MakeUnexpectedArgumentError(flag.name);
      if (TakesValue(*flag.option) && !flag.attached_value) {
        ++index;
        if (index == arguments.size() || IsFlag(*command, arguments[index])) {
          throw CLI::ValidationError(flag.name, "the value is missing");
        }
        flag.attached_value = arguments[index];
      }
      encoded.arguments.push_back(EncodeFlag(flag));
      encoded.options.insert(flag.option);
    } else if (const auto matches = command->get_subcommands(
                   [&](const CLI::App* child) { return child->get_name() == argument; });
               !matches.empty()) {
      command = matches.front();
      encoded.arguments.push_back(argument);
    } else {
      encoded.arguments.push_back(AddValuePrefix(argument));
    }
  }
  return encoded;
}

// Passes each variable as its flag, so that CLI11 never reads the environment itself.
void PrependEnvironment(const CLI::App& app, EncodedArguments& encoded) {
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_envname().empty() || encoded.options.contains(option)) continue;
    if (const auto value = GetEnvironmentVariable(option->get_envname())) {
      const Flag flag{"--" + option->get_lnames().front(), value, option};
      encoded.arguments.insert(encoded.arguments.begin(), EncodeFlag(flag));
    }
  }
}

}  // namespace

void ParseCommandLine(CLI::App& app, std::span<const char* const> arguments) {
  InstallPrefixRemoval(app);
  EncodedArguments encoded = EncodeArguments(app, arguments);
  PrependEnvironment(app, encoded);
  std::ranges::reverse(encoded.arguments);  // CLI11 pops arguments from the back.
  try {
    app.parse(encoded.arguments);
  } catch (const CLI::ParseError&) {
    const std::vector<std::string> unexpected = app.remaining(/*recurse=*/true);
    if (unexpected.empty()) throw;
    throw MakeUnexpectedArgumentError(RemoveValuePrefix(unexpected.front()));
  }
}

std::optional<std::string> GetEnvironmentVariable(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe)
  if (!value) return std::nullopt;
  if (*value == '\0') {
    throw CLI::ValidationError(name, "the variable is set but empty; set a value or unset it");
  }
  return value;
}

}  // namespace tilecast
