// Runs CLI11 so that every value reaches its option exactly as typed.
//
// On its own, CLI11 splits "[a,b]", unescapes "[[aa]]", treats "{}", "%%" and "++" as syntax, takes
// "-inf" for a flag, gives "--flag=" the next argument, and ignores an empty variable.

#ifndef TILECAST_CORE_FLAGS_COMMAND_LINE_H_
#define TILECAST_CORE_FLAGS_COMMAND_LINE_H_

#include <optional>
#include <span>
#include <string>

#include "CLI/CLI.hpp"

namespace tilecast {

// Replaces `app.parse()`, and throws what it throws. `arguments` excludes the program name.
//
// An unset shell variable must not disable a check, so these also throw a CLI::ParseError that
// names the flag or variable:
//   - an empty value: `--flag ''`, `--flag=`, or an empty `envname()` variable of an absent flag;
//   - a flag, or anything that starts with "--", as a separate value: `--registry --require-spec`.
// An unexpected argument takes precedence over other errors, and over --help and --version.
//
// REQUIRES: called once for `app`; only top-level options have an `envname()`; no option has a raw
// CLI::callback_t, to which CLI11 passes an extra "%%" after the value "{}".
void ParseCommandLine(CLI::App& app, std::span<const char* const> arguments);

// Returns nullopt if the variable `name` is unset. Throws CLI::ValidationError if it is empty.
// REQUIRES: no other thread modifies the environment.
std::optional<std::string> GetEnvironmentVariable(const std::string& name);

}  // namespace tilecast

#endif  // TILECAST_CORE_FLAGS_COMMAND_LINE_H_
