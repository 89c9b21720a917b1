// The manual page and the shells' completions, from the same descriptions as --help.
#include "cli/command.h"
#include "support/text.h"
#include "wavekiln/version.h"

namespace wavekiln::cli {
namespace {

using Descriptions = std::span<const Description>;

// Nothing for a positional argument.
std::vector<std::string> flags_of(const Option& option) {
  std::vector<std::string> flags;
  for (const std::string_view name : split(option.names, ',')) {
    if (name.starts_with('-')) flags.emplace_back(name);
  }
  return flags;
}

// A line may start with a dot or a quote, which \& keeps from being a request.
std::string roff(std::string text) {
  for (const auto& [special, escape] :
       {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\n", "\n\\&"}})
    text = replace_all(std::move(text), special, escape);
  return "\\&" + text;
}

std::string manual_page(Descriptions commands) {
  std::string page =
      cat(".TH WAVEKILN 1 \"\" \"wavekiln ", version(), "\"\n.SH NAME\nwavekiln \\- ",
          program_summary, "\n.SH SYNOPSIS\n.B wavekiln\n.I COMMAND\n[OPTIONS]\n.SH COMMANDS\n");
  for (const Description& command : commands) {
    page += cat(".SS ", command.name, '\n', roff(command.summary), '\n');
    for (const Option& option : command.options) {
      const std::string usage = flags_of(option).empty()
                                    ? option.names
                                    : cat(join(flags_of(option)), ' ', option.value_name);
      page += cat(".TP\n\\fB", roff(std::string(trim(usage))), "\\fR\n", roff(option.help), '\n');
    }
    page += cat(".PP\n.nf\n", roff(command.examples), "\n.fi\n");
  }
  return page +
         ".SH EXIT STATUS\n0 when done, 1 when the work failed, and 2 for wrong usage or "
         "unreadable "
         "input.\n";
}

std::string bash_completions(Descriptions commands) {
  std::string names;
  std::string cases;
  for (const Description& command : commands) {
    names += command.name + ' ';
    cases += cat("    ", command.name, ") words='--help");
    for (const Option& option : command.options) {
      for (const std::string& flag : flags_of(option)) cases += ' ' + flag;
    }
    cases += "' ;;\n";
  }
  return cat(R"(_wavekiln() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    words=')",
             names, R"(--help --version'
  elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]]; then
    case ${COMP_WORDS[1]} in
)",
             cases, R"(    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _wavekiln wavekiln
)");
}

std::string fish_completions(Descriptions commands) {
  const auto quoted = [](const std::string& text) {
    return cat('\'', replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'"), '\'');
  };
  std::string script;
  for (const Description& command : commands) {
    script += cat("complete -c wavekiln -n __fish_use_subcommand -f -a ", command.name, " -d ",
                  quoted(command.summary), '\n');
    for (const Option& option : command.options) {
      for (const std::string& flag : flags_of(option)) {
        script += cat("complete -c wavekiln -n '__fish_seen_subcommand_from ", command.name, "' ",
                      flag.starts_with("--") ? "-l " + flag.substr(2) : "-s " + flag.substr(1),
                      option.value_name.empty() ? "" : " -r", " -d ", quoted(option.help), '\n');
      }
    }
  }
  return script;
}

class Generate final : public Command {
 public:
  Description describe() override {
    return {"generate",
            "Print the manual page, or a shell's completions",
            {{"WHAT", "WHAT", &what_, "man, bash or fish", required}},
            R"(Examples:
  wavekiln generate man | man -l -
  source <(wavekiln generate bash))"};
  }

  Result<> run() override {
    const auto commands = all_commands();
    std::vector<Description> descriptions;
    for (const auto& command : commands) descriptions.push_back(command->describe());
    for (const auto& [name, make] :
         {std::pair{"man", &manual_page}, {"bash", bash_completions}, {"fish", fish_completions}}) {
      if (what_ != name) continue;
      print_part(make(descriptions));
      return {};
    }
    return usage_error(cat("cannot generate ", quote(what_)), "use man, bash or fish");
  }

 private:
  std::string what_;
};

}  // namespace

std::unique_ptr<Command> generate_command() { return std::make_unique<Generate>(); }

}  // namespace wavekiln::cli
