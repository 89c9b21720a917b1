#include "formats/target/target_id.h"

#include <algorithm>
#include <vector>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

struct Feature {
  std::string_view name;
  Setting TargetId::* setting;
  bool Processor::* exists;
  Setting device_default;
};

// In the order in which target ids list them.
constexpr Feature features[] = {
    {"sramecc", &TargetId::sramecc, &Processor::has_sramecc, Setting::on},
    {"xnack", &TargetId::xnack, &Processor::has_xnack, Setting::off},
};

char sign_of(Setting setting) { return setting == Setting::on ? '+' : '-'; }

bool agree(Setting a, Setting b) { return a == Setting::any || b == Setting::any || a == b; }

bool settings_agree(const TargetId& a, const TargetId& b) {
  return agree(a.sramecc, b.sramecc) && agree(a.xnack, b.xnack);
}

Diagnostic unknown_target(std::string message, std::string fix) {
  return {Status::invalid_argument, "unknown-target", std::move(message), std::move(fix)};
}

Diagnostic unknown_processor(std::string_view name) {
  std::vector<std::string> names;
  for (const Processor& processor : all_processors()) names.emplace_back(processor.name);
  const auto guess = nearest(name, names, 3);
  return unknown_target(
      cat(quote(name), " is not an AMD processor that LLVM 22 knows"),
      guess ? cat("did you mean ", *guess, '?') : cat("use one of ", join(names)));
}

Result<> apply_setting(TargetId& target, std::string_view text) {
  const bool has_sign = text.ends_with('+') || text.ends_with('-');
  const std::string_view name = text.substr(0, text.size() - (has_sign ? 1 : 0));
  const auto* feature = std::ranges::find(features, name, &Feature::name);
  if (!has_sign || feature == std::end(features)) {
    return unknown_target(cat(quote(text), " is not a target setting"),
                          "write xnack+, xnack-, sramecc+ or sramecc-");
  }
  if (!(target.processor->*feature->exists)) {
    return unknown_target(cat(target.processor->name, " has no ", name, " setting"),
                          cat("leave out ':", text, "'"));
  }
  if (target.*feature->setting != Setting::any) {
    return unknown_target(cat("the target sets ", name, " twice"), "keep one of them");
  }
  target.*feature->setting = text.ends_with('+') ? Setting::on : Setting::off;
  return {};
}

}  // namespace

Result<TargetId> TargetId::parse(std::string_view text) {
  const auto pieces = split(text, ':');
  TargetId target{find_processor(pieces[0])};
  if (target.processor == nullptr) return unknown_processor(pieces[0]);
  for (const std::string_view piece : std::span(pieces).subspan(1))
    TRY(apply_setting(target, piece));
  return target;
}

Result<TargetId> TargetId::parse_after_triple(std::string_view text) {
  // Triples come with three or four parts, some empty, so counting dashes does not work.
  const std::size_t start = text.find("-gfx");
  if (start != std::string_view::npos) text.remove_prefix(start + 1);
  // Code object v3 wrote "gfx906+xnack+sram-ecc" for code that runs either way.
  return parse(text.find(':') == std::string_view::npos ? text.substr(0, text.find('+')) : text);
}

std::string TargetId::to_string() const {
  std::string text(processor->name);
  for (const Feature& feature : features) {
    const Setting setting = this->*feature.setting;
    if (setting != Setting::any) text += cat(':', feature.name, sign_of(setting));
  }
  return text;
}

std::string TargetId::llvm_features(bool wave64) const {
  std::vector<std::string> set;
  for (const Feature& feature : features) {
    const Setting setting = this->*feature.setting;
    if (setting != Setting::any) set.push_back(cat(sign_of(setting), feature.name));
  }
  set.emplace_back(wave64 || !processor->has_wave32 ? "+wavefrontsize64" : "+wavefrontsize32");
  return join(set, ",");
}

void TargetId::apply_llvm_features(std::string_view list) {
  for (const std::string_view item : split(list, ',')) {
    for (const Feature& feature : features) {
      if (!(processor->*feature.exists) || item.empty() || item.substr(1) != feature.name) continue;
      this->*feature.setting = item.starts_with('+') ? Setting::on : Setting::off;
    }
  }
}

TargetId TargetId::as_device() const {
  TargetId device = *this;
  for (const Feature& feature : features) {
    Setting& setting = device.*feature.setting;
    if (processor->*feature.exists && setting == Setting::any) setting = feature.device_default;
  }
  return device;
}

bool TargetId::has_processor_for(const TargetId& code) const {
  return code.processor == processor || code.processor->name == processor->generic;
}

bool TargetId::runs(const TargetId& code) const {
  return has_processor_for(code) && settings_agree(*this, code);
}

std::optional<TargetId> combine(const TargetId& a, const TargetId& b) {
  if (a.processor != b.processor || !settings_agree(a, b)) return std::nullopt;
  return TargetId{a.processor, std::max(a.sramecc, b.sramecc), std::max(a.xnack, b.xnack)};
}

std::vector<std::string> names_of(std::span<const TargetId> targets) {
  std::vector<std::string> names;
  for (const TargetId& target : targets) names.push_back(target.to_string());
  return names;
}

}  // namespace wavekiln
