#include "diagnose/examination.h"

#include <algorithm>
#include <deque>
#include <future>

#include "diagnose/diagnosis.h"
#include "diagnose/host_rules.h"
#include "diagnose/kernel_search.h"
#include "diagnose/loader_rules.h"
#include "diagnose/lookup.h"
#include "diagnose/sieve.h"
#include "diagnose/source_lines.h"
#include "diagnose/version_rules.h"
#include "support/host.h"
#include "support/progress.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

// What one code object gave, or the bundle around it.
struct Report {
  const Image* image = nullptr;
  Findings findings;
  std::string object_name;  // Empty if none could be read.
  std::string target;
  std::size_t kernels = 0;
  std::size_t known = 0;
  HostRules::Held held;
  std::optional<Diagnostic> no_kernel;

  void note(const Result<>& checked, Severity severity = Severity::error) {
    if (checked) return;
    findings.push_back({.diagnostic = checked.error(), .target = target});
    findings.back().diagnostic.severity = severity;
  }
  void add(Findings more) { std::ranges::move(more, std::back_inserter(findings)); }
};

// HIP passes over such an entry without a word.
Result<> check_label_is_understood(const LabelledEntry& entry, std::string_view bundle_name) {
  if (!is_amdgpu_elf(entry.contents) || BundleRow{entry.label}.target()) return {};
  return Diagnostic{Status::no_code_for_device, "bundle-label-mismatch",
                    cat(bundle_name, " has a code object under the label ", quote(entry.label),
                        ", which HIP does not look at"),
                    cat("label it hipv4-", amdgpu_triple, "--TARGET")};
}

// Version 3 could not say "either", and had no settings in its labels.
Result<> check_label_is_narrow_enough(const CodeObject& object, const TargetId& label) {
  if (object.version < 4 || combine(label, object.target).value_or(label) == label) return {};
  return Diagnostic{Status::no_code_for_device, "bundle-label-mismatch",
                    cat(object.name, " runs only on ", object.target.to_string()),
                    "put its settings into the label, so that other devices pass it over"};
}

class Examiner {
 public:
  Examiner(const DeviceFile& file, const Question& question, const AssemblyLines* lines)
      : file_(file), question_(question), host_(file), search_(file, question.kernels) {
    if (lines != nullptr) lines_.push_back(lines);
  }

  Examination run() {
    // More than there are cores, since objects differ much in size.
    const std::size_t most_running = 2 * usable_cores();
    Progress progress("bundles", file_.images().size());
    for (const Image& image : file_.images()) {
      if (search_.concerns(image)) {
        Report report{&image};
        const auto entries = open(report);
        if (!entries) report.note(entries.error());
        running_.push_back(std::async(std::launch::deferred, [report] { return report; }));
        for (const Entry& entry : entries ? entries.value() : std::vector<Entry>()) {
          while (running_.size() > most_running) take_oldest();
          running_.push_back(std::async([&, entry] { return examine_entry(image, entry); }));
        }
      }
      progress.advance();
    }
    while (!running_.empty()) take_oldest();
    conclude();
    leave_out_known(result_, question_.known);
    return std::move(result_);
  }

 private:
  struct Entry {
    OpenImage opened;  // Keeps the bytes alive.
    std::optional<BundleEntry> labelled;
  };

  // The entries that the device would load, or all that any would.
  Result<std::vector<Entry>> open(Report& report) const {
    const std::string& name = report.image->name;
    const OpenImage opened = TRY(OpenImage::open(*report.image));
    if (!opened.is_bundle()) return std::vector{Entry{opened}};
    if (opened.compression && question_.rocm)
      report.note(check_rocm_expands(*opened.compression, name, *question_.rocm));
    for (const LabelledEntry& entry : opened.entries)
      report.note(check_label_is_understood(entry, name), Severity::warning);

    std::vector<BundleEntry> chosen = TRY(read_bundle(opened.plain, name));
    if (question_.device) chosen = {TRY(choose_entry(chosen, name, *question_.device))};
    if (chosen.empty()) {
      return Diagnostic{Status::no_code_for_device, "not-a-code-object",
                        cat(name, " has no entry for an AMD processor"),
                        "compile it with an --offload-arch such as gfx942"};
    }
    std::vector<Entry> entries;
    for (const BundleEntry& entry : chosen) entries.push_back({opened, entry});
    return entries;
  }

  [[nodiscard]] Report examine_entry(const Image& image, const Entry& entry) const {
    Report report{&image};
    const Result<CodeObject> parsed = entry.labelled
                                          ? parse_entry(*entry.labelled, image.name)
                                          : CodeObject::parse(entry.opened.plain, image.name);
    if (entry.labelled) report.target = entry.labelled->target.to_string();
    if (!parsed) {
      report.note(parsed.error());
      return report;
    }
    const CodeObject& object = parsed.value();
    report.object_name = object.name;
    report.target = object.target.to_string();
    check_fit(object, entry, report);
    check_kernels(object, report);
    report.held = host_.held_by(object);
    return report;
  }

  void check_fit(const CodeObject& object, const Entry& entry, Report& report) const {
    if (entry.labelled) {
      const TargetId& label = entry.labelled->target;
      report.note(check_label(object, question_.device.value_or(label)));
      if (!question_.device)
        report.note(check_label_is_narrow_enough(object, label), Severity::warning);
    } else if (question_.device) {
      report.note(check_target(object, *question_.device));
    }
    if (!question_.rocm) return;
    // A bundle may hold newer targets than the runtime knows, as long as no card asks for them.
    const bool may_go_unused = entry.labelled && !question_.device;
    report.note(check_rocm_knows_target(object, *question_.rocm),
                may_go_unused ? Severity::warning : Severity::error);
    report.note(check_rocm_loads_version(object, *question_.rocm));
  }

  void check_kernels(const CodeObject& object, Report& report) const {
    Findings findings;
    KernelList kernels = all_kernels(object);
    if (!question_.kernels.empty()) {
      kernels = search_.look_up(*report.image, object, findings);
    } else if (findings = unlisted_kernels(object); findings.empty()) {
      if (const Result<> has = check_has_kernel(object); !has) report.no_kernel = has.error();
    }
    report.kernels = kernels.size();
    Sieve sieve(question_.known, report.target);
    std::ranges::move(diagnose(object, kernels, Depth::code, sieve), std::back_inserter(findings));
    report.known = sieve.count();
    add_source_lines(findings, object, lines_);
    for (Finding& finding : findings) {
      finding.target = report.target;
      const bool has_siblings = object.name != quote(file_.path());
      if (has_siblings && finding.diagnostic.message.find(object.name) == std::string::npos)
        add_detail(finding.diagnostic, "in " + object.name);
    }
    report.add(std::move(findings));
  }

  void take_oldest() {
    Report report = running_.front().get();
    running_.pop_front();
    file_.release(*report.image);
    for (Finding& finding : report.findings) add_or_fold(std::move(finding), *report.image);
    if (report.object_name.empty()) return;
    ++result_.objects;
    result_.kernels += report.kernels;
    result_.known += report.known;
    images_read_.insert(report.image);
    if (!no_kernel_) no_kernel_ = std::move(report.no_kernel);
    host_.add_object(*report.image, std::move(report.object_name), report.target, report.held);
  }

  // A library that lacks a target lacks it in each of a hundred bundles.
  void add_or_fold(Finding finding, const Image& image) {
    if (finding.kernel.empty()) {
      const std::string essence = replace_all(finding.diagnostic.message, image.name, "");
      auto& [first, count] =
          repeats_.try_emplace(essence, result_.findings.size(), 0).first->second;
      if (count++ != 0) return;
    }
    result_.findings.push_back(std::move(finding));
  }

  // What can be said only of the whole file.
  void conclude() {
    Findings& findings = result_.findings;
    for (const auto& [essence, repeat] : repeats_) {
      if (const auto [first, count] = repeat; count > 1)
        add_detail(findings[first].diagnostic,
                   cat("and likewise ", count_of(count - 1, "more time")));
    }
    if (result_.objects == 0) return;
    if (!question_.kernels.empty()) return search_.add_not_found(findings);

    std::ranges::move(host_.faults(images_read_.size() == file_.images().size()),
                      std::back_inserter(findings));
    if (result_.kernels != 0 || !no_kernel_) return;
    findings.push_back({*no_kernel_});
    // A program's source may well have only device variables or functions.
    if (!file_.hosts().empty()) findings.back().diagnostic.severity = Severity::note;
  }

  const DeviceFile& file_;
  const Question& question_;
  HostRules host_;
  KernelSearch search_;
  std::vector<const AssemblyLines*> lines_;

  Examination result_;
  std::map<std::string, std::pair<std::size_t, std::size_t>> repeats_;  // The first, and how many.
  std::set<const Image*> images_read_;
  std::optional<Diagnostic> no_kernel_;
  std::deque<std::future<Report>> running_;
};

}  // namespace

void leave_out_known(Examination& examination, const KnownFindings& known) {
  Sieve sieve(known, "");
  sieve.sift(examination.findings);
  examination.known += sieve.count();
}

Examination examine(const DeviceFile& file, const Question& question, const AssemblyLines* lines) {
  return Examiner(file, question, lines).run();
}

}  // namespace wavekiln
