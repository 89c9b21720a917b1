#include "observe/profile/page.h"

#include <llvm/Support/FormatVariadic.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "formats/object/names.h"
#include "observe/profile/advice.h"
#include "observe/profile/pictures.h"
#include "observe/profile/text.h"
#include "support/file.h"
#include "support/text.h"

namespace wavekiln::profile {
namespace {

using llvm::formatv;

// The others get only their row in the first table.
constexpr std::size_t most_kernels_in_full = 20;
constexpr unsigned lines_of_context = 3;

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; margin: 1.5em auto; max-width: 1400px; padding: 0 1.5em }
h1 { font-size: 1.5em } h2 { font-size: 1.25em; border-top: 1px solid #ccd3dc; padding-top: 1em } h3 { font-size: 1em }
h1, h2, li, .kernels td { overflow-wrap: anywhere }
a { color: #1d5fa8 }
table { border-collapse: collapse } td, th { padding: 0 .6em; text-align: left }
.number { text-align: right }
.caveat { background: #fff6dd; padding: .4em .8em; border-radius: 4px }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(340px, 1fr)); gap: 0 2em }
.columns > div { min-width: 0 }
.bar { width: 50% } .bar div { background: #3a86c8; height: .8em }
.busy { width: 100%; white-space: nowrap }
.code { max-height: 75vh; overflow: auto; border: 1px solid #ccd3dc; font: 12.5px/1.5 ui-monospace, monospace; position: relative }
.code table { width: 100% } .code td { white-space: pre } .code th { position: sticky; top: 0; background: #eef1f5; white-space: nowrap }
.code td:last-child { width: 100% }
tr:target { outline: 2px solid #1d5fa8; outline-offset: -2px } tr { scroll-margin: 5em }
svg { width: 100% } svg text { font-size: 11px; fill: #485465 }
.roofline { max-width: 520px } .grid { stroke: #e3e7ec } .roof { stroke: #1c2430; stroke-width: 2 } circle { fill: #d1495b }
.keys span { margin-right: 1em; white-space: nowrap } .keys i { display: inline-block; width: .8em; height: .8em; margin-right: .3em }
</style>
)";

std::string element(std::string_view tag, std::string_view text) {
  return cat('<', tag, '>', escaped(text), "</", tag, '>');
}

std::string list(std::string_view tag, std::span<const std::string> items) {
  std::string html = cat('<', tag, '>');
  for (const std::string& item : items) html += element("li", item);
  return cat(html, "</", tag, '>');
}

std::string number_cell(std::string_view text) {
  return cat(R"(<td class="number">)", text, "</td>");
}

std::vector<std::string> lines_of(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  const Result<std::string> text = read_file(path);
  if (!text) return {};
  std::vector<std::string> lines;
  for (const std::string_view line : split(without_bom(text.value()), '\n'))
    lines.emplace_back(line.substr(0, line.find('\r')));
  return lines;
}

class Section {
 public:
  Section(const KernelProfile& kernel, std::size_t number)
      : kernel_(kernel), id_(cat('k', number)), wave_cycles_(kernel.wave_cycles()) {
    for (const SourceLine& it : kernel.source_lines()) files_[it.file][it.line] = it.stalls;
  }

  [[nodiscard]] std::string html() const {
    return cat(R"(<h2 id=")", id_, R"(">)", escaped(demangled(kernel_.kernel)),
               R"(</h2><p class="caveat">)", escaped(caveat(kernel_)),
               R"(</p><div class="columns"><div><h3>Summary</h3>)", list("ul", summary(kernel_)),
               "<h3>Most likely to help</h3>", list("ol", advice_for(kernel_)),
               "</div><div><h3>How busy each unit is</h3>", busy_table(),
               "</div><div><h3>Roofline</h3>", roofline_picture(kernel_),
               "</div></div>\n<h3>The first waves of one compute unit</h3>",
               timeline_picture(kernel_), "\n",
               R"(<div class="columns"><div><h3>Instructions that ran</h3>)", listing(),
               "</div><div><h3>Source</h3>", source(), "</div></div>\n");
  }

 private:
  [[nodiscard]] std::string busy_table() const {
    std::string html = R"(<table class="busy">)";
    for (std::size_t index = 0; index < timing::unit_names.size(); ++index) {
      const auto unit = static_cast<Unit>(index);
      const std::string part = percent(std::min(kernel_.busy_part(unit), 1.0));
      html += cat("<tr>", element("td", words_for(unit)), number_cell(part),
                  R"(<td class="bar"><div style="width:)", part, R"("></div></td></tr>)");
    }
    return html + "</table>";
  }

  // Its colour tells the main cause, and is the stronger the nearer it is to the worst stall.
  [[nodiscard]] std::string row(const std::string& id, const timing::Stalls& stalls, double worst,
                                const std::string& cells) const {
    const double part = stalls.total() / wave_cycles_;
    if (part < 0.0005) return cat(R"(<tr id=")", id, R"("><td></td><td></td>)", cells, "</tr>\n");
    const auto opacity = static_cast<unsigned>(140 * std::sqrt(stalls.total() / worst));
    return cat(formatv(R"(<tr id="{0}" style="background:{1}{2:x-2}">)", id,
                       colour_of(stalls.largest()), opacity)
                   .str(),
               number_cell(formatv("{0:F1}%", 100 * part).str()),
               element("td", words_for(stalls.largest())), cells, "</tr>\n");
  }

  [[nodiscard]] std::string id_of_line(const std::string& file, unsigned line) const {
    return cat(id_, 'f', std::distance(files_.begin(), files_.find(file)), 'l', line);
  }

  static std::string link(const std::string& id, std::string_view text) {
    return cat(R"(<a href="#)", id, R"(">)", escaped(text), "</a>");
  }

  [[nodiscard]] std::string listing() const {
    double worst = 0;
    for (const Instruction& it : kernel_.instructions)
      worst = std::max(worst, it.usage.stalls.total());
    std::string html = R"(<div class="code listing"><table><tr><th>stall<th>mostly for<th>after)"
                       "<th>line<th>offset<th>instruction</tr>\n";
    for (std::size_t index = 0; index < kernel_.instructions.size(); ++index) {
      const Instruction& it = kernel_.instructions[index];
      const std::uint32_t awaited = it.usage.waited_for;
      html += row(
          cat(id_, 'i', index), it.usage.stalls, worst,
          cat(number_cell(awaited < kernel_.instructions.size()
                              ? link(cat(id_, 'i', awaited), kernel_.instructions[awaited].offset())
                              : ""),
              number_cell(it.line != 0 ? link(id_of_line(it.file, it.line), cat(it.line)) : ""),
              number_cell(escaped(it.offset())), element("td", it.assembly())));
    }
    return html + "</table></div>";
  }

  [[nodiscard]] std::string source() const {
    if (files_.empty())
      return "<p>The code has no line table. Build it with -g to see its source.</p>";
    double worst = 0;
    for (const SourceLine& it : kernel_.source_lines()) worst = std::max(worst, it.stalls.total());
    std::vector<std::pair<double, std::string>> tables;
    for (const auto& [file, lines] : files_) {
      timing::Stalls all;
      for (const auto& [line, stalls] : lines) all.add(stalls);
      tables.emplace_back(-all.total(), source_table(file, lines, worst));
    }
    std::ranges::sort(tables);
    std::string html = R"(<div class="code source">)";
    for (const auto& [stall, table] : tables) html += table;
    return html + "</div>";
  }

  [[nodiscard]] std::string source_table(const std::string& file,
                                         const std::map<unsigned, timing::Stalls>& ran,
                                         double worst) const {
    const std::vector<std::string> text = lines_of(file);
    std::map<unsigned, timing::Stalls> shown = ran;
    for (const auto& [line, stalls] : ran) {
      for (unsigned near = std::max(line, lines_of_context + 1) - lines_of_context;
           near <= std::min<std::size_t>(line + lines_of_context, text.size()); ++near) {
        shown.try_emplace(near);
      }
    }
    std::string html =
        cat("<table><tr><th>stall<th>mostly for<th>line",
            element("th", cat(file, text.empty() ? " (cannot be read)" : "")), "</tr>\n");
    for (const auto& [line, stalls] : shown) {
      html +=
          row(id_of_line(file, line), stalls, worst,
              number_cell(cat(line)) + element("td", line <= text.size() ? text[line - 1] : ""));
    }
    return html + "</table>";
  }

  const KernelProfile& kernel_;
  std::string id_;
  double wave_cycles_;
  std::map<std::string, std::map<unsigned, timing::Stalls>> files_;
};

}  // namespace

std::string profile_page(std::span<const KernelProfile> kernels, const std::string& subject) {
  std::vector<const KernelProfile*> by_time;
  for (const KernelProfile& kernel : kernels) by_time.push_back(&kernel);
  std::ranges::sort(by_time, {}, [](const KernelProfile* it) { return -it->microseconds; });

  const std::string title = cat("Predicted profile of ", subject);
  std::string rows;
  std::string sections;
  for (std::size_t number = 0; number < by_time.size(); ++number) {
    const KernelProfile& kernel = *by_time[number];
    std::string name = escaped(demangled(kernel.kernel));
    if (number < most_kernels_in_full) {
      name = cat(R"(<a href="#k)", number, R"(">)", name, "</a>");
      sections += Section(kernel, number).html();
    }
    rows +=
        cat("<tr>", number_cell(duration(kernel.microseconds)), number_cell(cat(kernel.launches)),
            element("td", words_for_limit(kernel.limit())), "<td>", name, "</td></tr>\n");
  }
  return cat(head, element("title", title), element("h1", title),
             kernels.empty()
                 ? "<p>No kernel ran.</p>"
                 : cat(R"(<table class="kernels"><tr><th>predicted time<th>launches<th>limit)"
                       "<th>kernel</tr>\n",
                       rows, "</table>\n"),
             sections, "</html>\n");
}

}  // namespace wavekiln::profile
