#include "cli/difference_cause.h"

#include <filesystem>

#include "diagnose/finding.h"
#include "emu/dispatch/launch.h"
#include "observe/cause/first_parting.h"
#include "support/file.h"
#include "support/mapped_file.h"
#include "support/temporary_folder.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

namespace json = llvm::json;
using observe::DataFlow;
using observe::Parting;

std::string line_of(const SourceLocation& location) {
  return location.line != 0 ? cat(" (", printable(location.file), ':', location.line, ')') : "";
}

std::string to_string(std::string_view verb, const Parting::Difference& difference) {
  const auto& [names, lane, values] = difference;
  return cat('\n', lane ? cat("in lane ", *lane, ' ') : "", "it ", verb, ' ', names[1], " = ",
             hex(values[1]), ", where the original has ",
             names[0] != names[1] ? names[0] + " = " : "", hex(values[0]));
}

std::string to_string(const Parting& parting, const std::array<RecordedRun, 2>& runs) {
  std::string text = cat("the runs first part in workgroup ", emu::to_string(parting.workgroup),
                         ", wave ", parting.wave, ", at");
  for (const unsigned side : {0, 1}) {
    const auto& [instruction, location] = parting.sides[side];
    text += cat("\n  ", quote(runs[side].name), ": ",
                instruction.empty() ? "no instruction like it" : instruction, line_of(location));
  }
  if (parting.input) text += to_string("uses", *parting.input);
  if (parting.result) text += to_string("writes", *parting.result);
  return parting.remark.empty() ? text : cat(text, '\n', parting.remark);
}

json::Object json_of(const Parting& parting) {
  std::array<json::Object, 2> sides;
  const auto& difference = parting.result ? parting.result : parting.input;
  for (const unsigned side : {0, 1}) {
    const auto& [instruction, location] = parting.sides[side];
    if (!instruction.empty()) sides[side]["instruction"] = as_utf8(instruction);
    if (location.line != 0) sides[side]["file"] = as_utf8(location.file);
    if (location.line != 0) sides[side]["line"] = location.line;
    if (difference) sides[side]["register"] = difference->names[side];
    if (difference) sides[side]["value"] = difference->values[side];
  }
  json::Object cause = std::move(sides[1]);
  cause["original"] = std::move(sides[0]);
  cause["workgroup"] = json::Array(parting.workgroup);
  cause["wave"] = parting.wave;
  if (difference && difference->lane) cause["lane"] = *difference->lane;
  return cause;
}

}  // namespace

Result<json::Object> add_cause(RunDifference& difference, const std::array<RecordedRun, 2>& runs,
                               observe::Options options, const RunAgain& run_again) {
  if (!difference.requests) return json::Object();
  std::array<observe::FlowRequest, 2> requests = *difference.requests;
  const auto give_up = [&](std::string_view reason) {
    add_detail(difference.diagnostic, cat("the cause was not found, since ", reason));
    return json::Object();
  };

  // The first run that stores the element, or faults, says which workgroups matter.
  std::array<DataFlow, 2> flows;
  for (const unsigned side : {1, 0, 1}) {
    if (!flows[side].waves.empty()) continue;
    const TemporaryFolder folder = TRY(TemporaryFolder::create());
    options.folder = std::filesystem::absolute(folder / "");
    options.flow_request = requests[side].to_string();
    options.put_in_environment();
    TRY(run_again(side));
    const Result<MappedFile> file = MappedFile::open(observe::flow_path(options.folder));
    std::optional<DataFlow> flow = file ? DataFlow::decode(file->bytes()) : std::nullopt;
    if (!flow) return give_up(cat(quote(runs[side].name), " did not do the same in a second run"));
    if (flow->is_cut != 0) return give_up("the workgroup runs too long to be recorded");
    flows[side] = std::move(*flow);
    for (const DataFlow::WaveName& wave : flows[side].waves)
      requests[1 - side].groups.push_back(wave.group_number);
  }

  const std::optional<Parting> parting = observe::find_first_parting(flows);
  if (!parting) return give_up("the workgroup that stores it does the same in both runs");
  add_detail(difference.diagnostic, to_string(*parting, runs));
  std::string& fix = difference.diagnostic.fix;
  fix = replace_all(fix, "find the instruction with --trace", "correct that instruction");
  return json_of(*parting);
}

}  // namespace wavekiln::cli
