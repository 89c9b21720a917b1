#include "observe/profile/pictures.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "formats/object/names.h"
#include "observe/profile/text.h"
#include "support/text.h"

namespace wavekiln::profile {
namespace {

namespace json = llvm::json;
using llvm::formatv;
using timing::Timeline;

constexpr std::string_view issuing_colour = "#8fce9b";

// A row is a place for one wave on a SIMD, which waves take one after another.
struct Row {
  unsigned simd;
  unsigned slot;
  std::vector<const Timeline::Wave*> waves;

  [[nodiscard]] std::string name() const { return cat("SIMD ", simd, ", slot ", slot); }
};

std::vector<Row> rows_of(const Timeline& timeline) {
  std::vector<Row> rows;
  for (const Timeline::Wave& wave : timeline.waves) {
    if (wave.start >= timeline.end) continue;
    auto row = std::ranges::find_if(rows, [&](const Row& it) {
      return it.simd == wave.simd && it.waves.back()->end <= wave.start;
    });
    if (row == rows.end()) {
      const unsigned slot = std::ranges::count(rows, wave.simd, &Row::simd);
      row = rows.insert(row, {wave.simd, slot, {}});
    }
    row->waves.push_back(&wave);
  }
  std::ranges::sort(rows, {}, [](const Row& row) { return std::pair(row.simd, row.slot); });
  return rows;
}

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return formatv(R"(<text x="{0:F1}" y="{1:F1}" text-anchor="{2}">{3}</text>)", x, y, anchor,
                 escaped(text));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view style) {
  return formatv(R"(<line x1="{0:F1}" y1="{1:F1}" x2="{2:F1}" y2="{3:F1}" class="{4}"/>)", x1, y1,
                 x2, y2, style);
}

std::string power_of_ten(int power) {
  return power < 0 ? cat("0.", std::string(-power - 1, '0'), '1')
                   : cat('1', std::string(power, '0'));
}

struct LogAxis {
  int first, last;  // Powers of ten.
  double from, to;  // In the picture.

  [[nodiscard]] double at_power(double power) const {
    return from + (to - from) * (power - first) / (last - first);
  }
  [[nodiscard]] double at(double value) const { return at_power(std::log10(value)); }
};

int power_below(double value) { return static_cast<int>(std::floor(std::log10(value))); }

std::string key(std::string_view colour, std::string_view text) {
  return formatv(R"(<span><i style="background:{0}"></i>{1}</span> )", colour, text);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char character : as_utf8(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(character) != std::string_view::npos;
    safe += is_markup ? cat("&#", int{character}, ';') : std::string(1, character);
  }
  return safe;
}

std::string_view colour_of(Stall cause) {
  constexpr std::array<std::string_view, timing::stall_names.size()> colours{
      "#d1495b", "#f0a0aa", "#edae49", "#a8577e", "#8d99ae", "#8c6d46", "#3a86c8",
      "#1d3f72", "#66c7d4", "#c77800", "#7b4fb5", "#c9c96a", "#d5d5d5"};
  return colours.at(static_cast<std::size_t>(cause));
}

std::string roofline_picture(const KernelProfile& kernel) {
  if (kernel.operations <= 0) return "<p>The kernel does no float or matrix arithmetic.</p>";
  const double hertz = kernel.card->card().clock_mhz * 1e6;
  const double reached = kernel.operations / kernel.microseconds / 1e6;
  const double peak = kernel.operations / kernel.cycles_at_peak * hertz / 1e12;
  const double bandwidth = kernel.card->bandwidth.memory_terabytes;
  const double intensity = kernel.operations / std::max(kernel.bytes_touched, 1.0);
  const double ridge = peak / bandwidth;
  const LogAxis x{power_below(std::min(intensity, ridge / 10)),
                  power_below(std::max(intensity, ridge * 3)) + 1, 60, 460};
  const double lowest = std::pow(10, x.first) * bandwidth;
  const LogAxis y{power_below(std::min(reached, lowest)), power_below(peak * 1.5) + 1, 230, 15};

  std::string svg =
      R"(<svg class="roofline" viewBox="0 0 490 275" role="img" aria-label="Roofline">)";
  for (int power = x.first; power <= x.last; ++power) {
    svg += line(x.at_power(power), y.from, x.at_power(power), y.to, "grid");
    svg += label(x.at_power(power), y.from + 16, "middle", power_of_ten(power));
  }
  for (int power = y.first; power <= y.last; ++power) {
    svg += line(x.from, y.at_power(power), x.to, y.at_power(power), "grid");
    svg += label(x.from - 6, y.at_power(power) + 4, "end", power_of_ten(power));
  }
  svg += line(x.from, y.at(lowest), x.at(ridge), y.at(peak), "roof");
  svg += line(x.at(ridge), y.at(peak), x.to, y.at(peak), "roof");
  svg += label((x.from + x.to) / 2, 268, "middle", "operations for each byte of data");
  svg += label(x.from + 6, y.to + 13, "start", "tera-operations a second");
  svg +=
      formatv(R"(<circle cx="{0:F1}" cy="{1:F1}" r="5"/></svg>)", x.at(intensity), y.at(reached));
  return svg + formatv(
                   "<p>The kernel does {0:F2} tera-operations a second, at {1:F1} operations for "
                   "each byte. The roof there is {2:F2}.</p>",
                   reached, intensity, std::min(peak, intensity * bandwidth))
                   .str();
}

std::string timeline_picture(const KernelProfile& kernel) {
  constexpr double left = 100;
  constexpr double width = 1080;
  constexpr double height = 14;
  const Timeline& timeline = kernel.timeline;
  const std::vector<Row> rows = rows_of(timeline);
  const double bottom = height * static_cast<double>(rows.size());
  const auto x = [&](double time) { return left + width * std::min(time / timeline.end, 1.0); };

  std::string svg =
      formatv(R"(<svg class="timeline" viewBox="0 0 1220 {0}" role="img" aria-label="Timeline">)",
              bottom + 22);
  std::set<Stall> causes;
  double top = 0;
  const auto bar = [&](double start, double end, std::string_view colour,
                       const std::string& title) {
    if (start >= timeline.end) return;
    svg += formatv(R"(<rect x="{0:F1}" y="{1:F0}" width="{2:F2}" height="11" fill="{3}">)"
                   "<title>{4}</title></rect>",
                   x(start), top, x(end) - x(start), colour, escaped(title));
  };
  for (const Row& row : rows) {
    svg += label(left - 6, top + 10, "end", row.name());
    for (const Timeline::Wave* wave : row.waves) {
      bar(wave->start, wave->end, issuing_colour, cat("workgroup ", wave->group));
      for (const Timeline::Pause& pause : wave->pauses) {
        causes.insert(pause.cause);
        bar(pause.start, pause.end, colour_of(pause.cause),
            cat(words_for(pause.cause), ": ",
                words_for(kernel.instructions.at(pause.instruction))));
      }
    }
    top += height;
  }
  for (int tick = 0; tick <= 4; ++tick) {
    const double time = timeline.end * tick / 4;
    svg +=
        label(x(time), bottom + 14, "middle", cat(std::llround(time), tick == 0 ? " cycles" : ""));
  }
  svg += R"(</svg><p class="keys">)" + key(issuing_colour, "issuing");
  for (const Stall cause : causes) svg += key(colour_of(cause), words_for(cause));
  return svg + "</p>";
}

std::string trace_events(std::span<const KernelProfile> kernels) {
  json::Array events;
  int process = 0;
  for (const KernelProfile& kernel : kernels) {
    int thread = 0;
    const auto name = [&](const char* what, const std::string& text) {
      events.push_back(json::Object{{"ph", "M"},
                                    {"name", what},
                                    {"pid", process},
                                    {"tid", thread},
                                    {"args", json::Object{{"name", as_utf8(text)}}}});
    };
    // Perfetto counts whole nanoseconds, and wants slices to nest exactly.
    const auto nanoseconds = [&](double cycles) {
      return std::round(std::min(cycles, kernel.timeline.end) * 1000 /
                        kernel.card->card().clock_mhz);
    };
    const auto slice = [&](const std::string& text, double start, double end,
                           json::Object details) {
      if (start >= kernel.timeline.end) return;
      events.push_back(json::Object{{"ph", "X"},
                                    {"name", text},
                                    {"pid", process},
                                    {"tid", thread},
                                    {"ts", nanoseconds(start) / 1000},
                                    {"dur", (nanoseconds(end) - nanoseconds(start)) / 1000},
                                    {"args", std::move(details)}});
    };
    ++process;
    name("process_name", cat(demangled(kernel.kernel), ". ", caveat(kernel)));
    for (const Row& row : rows_of(kernel.timeline)) {
      ++thread;
      name("thread_name", row.name());
      for (const Timeline::Wave* wave : row.waves) {
        slice("wave", wave->start, wave->end, json::Object{{"workgroup", wave->group}});
        for (const Timeline::Pause& pause : wave->pauses) {
          const std::string instruction = words_for(kernel.instructions.at(pause.instruction));
          slice(std::string(words_for(pause.cause)), pause.start, pause.end,
                json::Object{{"instruction", as_utf8(instruction)}});
        }
      }
    }
  }
  return formatv("{0}\n", json::Value(json::Object{{"displayTimeUnit", "ns"},
                                                   {"traceEvents", std::move(events)}}));
}

}  // namespace wavekiln::profile
