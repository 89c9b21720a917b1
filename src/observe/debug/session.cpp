#include "observe/debug/session.h"

#include <llvm/ADT/StringExtras.h>

#include "observe/debug/navigator.h"
#include "observe/debug/views.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

using Arrival = Navigator::Arrival;
using Stride = Navigator::Stride;
using Answer = Result<json::Object>;

constexpr u64 most_waves_in_group = 32;
constexpr u64 most_children = 1000;

json::Object saying(const std::string& text) { return json::Object{{"text", as_utf8(text)}}; }

// Reading DWARF takes longer than a small launch, so the last launch's is kept for the next.
class KeptDebugInfo {
 public:
  explicit KeptDebugInfo(const Image& image)
      : key_(&image.neighbours(),
             image.neighbours().holding(image.base()).value_or(LoadedImages::Entry{}).serial) {
    const std::scoped_lock lock(kept().mutex);
    if (kept().key == key_) info = std::move(kept().info);
    if (!info) info = std::make_unique<DebugInfo>(image.object());
  }
  KeptDebugInfo(const KeptDebugInfo&) = delete;
  KeptDebugInfo& operator=(const KeptDebugInfo&) = delete;
  ~KeptDebugInfo() {
    const std::scoped_lock lock(kept().mutex);
    kept().key = key_;
    kept().info = std::move(info);
  }

  std::unique_ptr<DebugInfo> info;

 private:
  using Key = std::pair<const LoadedImages*, u64>;
  struct Kept {
    std::mutex mutex;
    Key key;
    std::unique_ptr<DebugInfo> info;
  };
  // Never destroyed, since programs launch kernels during exit.
  static Kept& kept() {
    static Kept& only = *new Kept;
    return only;
  }

  Key key_;
};

class Session {
 public:
  Session(Timeline& timeline, const Findings& findings, Channel channel)
      : timeline_(timeline), findings_(findings), channel_(std::move(channel)) {}

  Result<> run() {
    channel_.send(saying(timeline_.launch().describe()));
    while (timeline_.halt() != Halt::end) {
      request_ = receive();
      // One that came too late to interrupt anything.
      if (command() == "interrupt") continue;
      json::Object message = as_message(serve());
      message["placed"] = json::Array(navigator_.breakpoints.placed);
      channel_.send(std::move(message));
    }
    return timeline_.finish();
  }

 private:
  [[nodiscard]] json::Object as_message(Answer answer) const {
    if (timeline_.halt() == Halt::end) return json::Object{{"has_ended", true}};
    if (answer) return std::move(answer).value();
    return json::Object{{"error", as_utf8(answer.error().message)},
                        {"fix", as_utf8(answer.error().fix)}};
  }

  // A program must not run on as if it were still being watched.
  json::Object receive() {
    std::optional<json::Object> request = channel_.receive();
    if (!request) std::_Exit(1);
    return std::move(*request);
  }

  [[nodiscard]] std::string command() const { return text_in(request_, "command"); }
  [[nodiscard]] std::string argument() const { return text_in(request_, "argument"); }

  Answer serve() {
    using Handler = Answer (Session::*)();
    static const auto& handlers =
        *new std::map<std::string, Handler>{{"print", &Session::print},
                                            {"whatis", &Session::whatis},
                                            {"x", &Session::examine_memory},
                                            {"who", &Session::who},
                                            {"watch", &Session::watch},
                                            {"tile", &Session::tile},
                                            {"backtrace", &Session::backtrace},
                                            {"frame", &Session::select_frame},
                                            {"up", &Session::select_frame},
                                            {"down", &Session::select_frame},
                                            {"lane", &Session::select_lane},
                                            {"thread", &Session::select_thread},
                                            {"locals", &Session::variables},
                                            {"args", &Session::variables},
                                            {"children", &Session::children},
                                            {"registers", &Session::registers},
                                            {"waves", &Session::waves},
                                            {"list", &Session::list},
                                            {"disassemble", &Session::disassemble}};
    if (request_.get("thread") != nullptr) TRY(focus_on_thread(number_in(request_, "thread")));
    if (request_.get("frame") != nullptr) navigator_.focus.frame = number_in(request_, "frame");
    if (const auto found = handlers.find(command()); found != handlers.end())
      return (this->*found->second)();
    navigator_.wanted = objects_in(request_, "breakpoints");
    const Arrival arrival = TRY(move());
    return timeline_.halt() != Halt::end ? describe(arrival) : json::Object();
  }

  Result<Arrival> move() {
    static constexpr std::array<std::string_view, 5> strides{"stepi", "nexti", "step", "next",
                                                             "finish"};
    const std::string whole = command();
    llvm::StringRef name = whole;
    const bool is_reverse = name.consume_front("reverse-");
    if (name == "group" || name == "wave") return navigator_.visit(TRY(chosen_wave()));
    if (name == "continue") return is_reverse ? navigator_.resume_backwards() : navigator_.resume();
    const auto* found = std::ranges::find(strides, std::string_view(name));
    if (found == strides.end())
      return debug_error(cat("there is no command ", quote(whole)), "see `help`");
    const auto stride = static_cast<Stride>(found - strides.begin());
    Arrival arrival;
    for (i64 left = std::max<i64>(number_in(request_, "count"), 1); left > 0; --left) {
      arrival = is_reverse ? TRY(navigator_.step_backwards(stride)) : navigator_.step(stride);
      if (arrival.reason != "step" || !arrival.text.empty()) break;
    }
    return arrival;
  }

  [[nodiscard]] Result<WaveId> chosen_wave() const {
    WaveId id = navigator_.focus.wave;
    const Launch& launch = timeline_.launch();
    const std::string text = llvm::StringRef(argument()).trim("()").str();
    if (text.empty()) return id;
    if (command() == "wave") {
      const unsigned count = launch.shape_of(id.group).waves();
      id.number = parse_number<unsigned>(text).value_or(count);
      if (id.number < count) return id;
      return debug_error(cat("there is no wave ", quote(text)),
                         cat("the workgroup has ", count_of(count, "wave"), ", numbered from 0"));
    }
    const GroupId grid = launch.grid();
    id.group = {};
    for (std::size_t axis = 0; const std::string_view item : split(text, ',')) {
      const u32 number = parse_number<u32>(trim(item)).value_or(UINT32_MAX);
      if (axis == grid.size() || number >= grid[axis]) {
        return debug_error(
            cat("there is no workgroup ", quote(text)),
            cat("write X,Y,Z, counting from 0, in a grid of ", emu::to_string(grid)));
      }
      id.group[axis++] = number;
    }
    id.number = std::min(id.number, launch.shape_of(id.group).waves() - 1);
    return id;
  }

  [[nodiscard]] i64 thread_of(const WaveId& id) const {
    return static_cast<i64>(
               (timeline_.launch().number_of(id.group) * most_waves_in_group + id.number) %
               INT32_MAX) +
           1;
  }

  Result<> focus_on_thread(i64 thread) {
    if (thread == thread_of(navigator_.focus.wave)) return {};
    for (const FollowedWave* wave : timeline_.waves()) {
      if (thread_of(wave->id) != thread) continue;
      navigator_.focus_on(*wave);
      return {};
    }
    return debug_error(cat("there is no thread ", thread), "see `info waves`");
  }

  [[nodiscard]] std::string whereabouts() const {
    const Scope scope = navigator_.scope();
    const SourceLocation& at = scope.frame.location;
    const std::string source = source_lines(at.file, at.line, 1);
    return cat(to_string(scope.frame), ", ", to_string(scope.wave.id), ", lane ", scope.lane,
               has_lane(scope.state().exec(), scope.lane) ? "" : " (inactive)", '\n', source,
               source.empty() ? "" : "\n", "=> ",
               scope.launch.kernel().code->describe(scope.frame.address));
  }

  json::Object describe(Arrival arrival) {
    if (timeline_.halt() == Halt::finding) {
      findings_.for_each([&](const Findings::Entry& entry) {
        arrival.text = cat("Stopped at a finding, ", entry.first.diagnostic.rule, ": ",
                           entry.first.diagnostic.message);
        if (entry.first.at)
          navigator_.focus.lane = entry.first.at->lane.value_or(navigator_.focus.lane);
      });
    }
    if (timeline_.has_strayed() && !std::exchange(has_warned_, true)) {
      arrival.text += cat(arrival.text.empty() ? "" : "\n",
                          "The replay has not repeated the first run: the host or another kernel "
                          "has changed what this one reads.");
    }
    return json::Object{{"reason", arrival.reason},
                        {"breakpoint", arrival.breakpoint},
                        {"thread", thread_of(navigator_.focus.wave)},
                        {"text", as_utf8(arrival.text)},
                        {"where", as_utf8(whereabouts())}};
  }

  [[nodiscard]] Result<Value> value() const {
    return TRY(parse_expression(argument()))(navigator_.scope());
  }

  [[nodiscard]] Result<char> format() const {
    const std::string letter = text_in(request_, "format");
    if (letter.empty()) return '\0';
    if (letter.size() == 1 && format_letters.find(letter) != std::string::npos) return letter[0];
    return debug_error(cat("there is no format ", quote(letter)),
                       cat("use one of the letters ", format_letters));
  }

  // For an editor. The expression gives it again.
  [[nodiscard]] json::Object as_variable(const std::string& name, const std::string& expression,
                                         const Value& value, char letter = 0) const {
    const Type& type = *value.type;
    const bool has_children = type.number == nullptr || (type.element && type.element->size != 0);
    return json::Object{{"name", as_utf8(name)},
                        {"evaluateName", as_utf8(expression)},
                        {"value", as_utf8(value.to_string(*navigator_.wave().state, letter))},
                        {"type", as_utf8(type.name)},
                        {"has_children", has_children && value.is_known()}};
  }

  static json::Object listing(json::Array variables) {
    std::vector<std::string> lines;
    for (const json::Value& variable : variables)
      lines.push_back(cat(text_in(*variable.getAsObject(), "name"), " = ",
                          text_in(*variable.getAsObject(), "value")));
    return json::Object{{"text", lines.empty() ? "There are none." : join(lines, "\n")},
                        {"variables", std::move(variables)}};
  }

  Answer print() {
    const Value shown = TRY(value());
    if (shown.storage && shown.type->number != nullptr) TRY(shown.read(*navigator_.wave().state));
    return as_variable(argument(), argument(), shown, TRY(format()));
  }

  Answer whatis() { return saying("type = " + printable(TRY(value()).type->name)); }
  Answer who() { return saying(TRY(navigator_.find_writer(TRY(pointee_or_value())))); }
  Answer tile() { return saying(TRY(matrix_tile(argument(), navigator_.scope()))); }
  Answer disassemble() { return saying(disassembly_around(navigator_.scope())); }

  // An address that was typed or worked out stands for what is there.
  Result<Value> pointee_or_value() {
    const Value given = TRY(value());
    if (given.storage || !given.is_known() || given.type->size != 8) return given;
    Value target = TRY(given.target(*navigator_.wave().state, navigator_.focus.lane));
    if (!target.type || target.type->size == 0) target.type = basic_type("i32");
    return target;
  }

  Answer examine_memory() {
    return saying(TRY(examine(TRY(value()), text_in(request_, "format"), navigator_.scope())));
  }

  Answer watch() {
    return Breakpoints::describe_watch(TRY(pointee_or_value()), navigator_.scope());
  }

  Answer backtrace() {
    std::vector<std::string> lines;
    json::Array frames;
    for (const Frame& frame : navigator_.stack()) {
      lines.push_back(padded(cat('#', lines.size()), 4) + to_string(frame));
      frames.push_back(json::Object{
          {"name", as_utf8(frame.function)},
          {"file", as_utf8(frame.location.file)},
          {"line", frame.location.line},
          {"column", frame.location.column},
          {"instruction", as_utf8(timeline_.launch().kernel().code->describe(frame.address))}});
    }
    return json::Object{{"text", as_utf8(join(lines, "\n"))}, {"frames", std::move(frames)}};
  }

  Answer select_frame() {
    const unsigned own = navigator_.focus.frame;
    const std::size_t count = navigator_.stack().size();
    const u64 given = argument().empty() ? (command() == "frame" ? own : 1)
                                         : parse_number<unsigned>(argument()).value_or(count);
    const u64 frame = command() == "frame" ? given : command() == "up" ? own + given : own - given;
    if (frame >= count) return debug_error("there is no such frame", "see `backtrace`");
    navigator_.focus.frame = frame;
    return saying(padded(cat('#', frame), 4) + whereabouts());
  }

  Answer select_lane() {
    const WaveId& id = navigator_.focus.wave;
    const unsigned count = std::popcount(timeline_.launch().shape_of(id.group).lanes_of(id.number));
    const unsigned lane = argument().empty() ? navigator_.focus.lane
                                             : parse_number<unsigned>(argument()).value_or(count);
    if (lane >= count && !argument().empty()) {
      return debug_error(cat("there is no lane ", quote(argument())),
                         cat("the wave has ", count_of(count, "lane"), ", numbered from 0"));
    }
    navigator_.focus.lane = lane;
    return saying(whereabouts());
  }

  Answer select_thread() {
    if (!argument().empty()) TRY(focus_on_thread(parse_number<i64>(argument()).value_or(0)));
    return saying(whereabouts());
  }

  Answer variables() {
    json::Array all;
    for (const auto& [name, own, is_parameter] : navigator_.scope().variables()) {
      if (is_parameter == (command() == "args")) all.push_back(as_variable(name, name, own));
    }
    return listing(std::move(all));
  }

  Answer children() {
    const Value parent = TRY(value());
    const Type& type = *parent.type;
    const Scope scope = navigator_.scope();
    std::vector<std::string> suffixes;
    const std::function<void(const Type&)> add_members = [&](const Type& record) {
      for (const Type::Member& member : record.members())
        member.name.empty() ? add_members(*member.type) : suffixes.push_back('.' + member.name);
    };
    if (type.kind == Type::Kind::record) {
      add_members(type);
    } else {
      const u64 count = type.kind == Type::Kind::array ? std::min(type.count(), most_children)
                        : type.element                 ? 1
                                                       : scope.state().lane_count();
      for (u64 index = 0; index < count; ++index) suffixes.push_back(cat('[', index, ']'));
    }
    json::Array all;
    for (const std::string& suffix : suffixes) {
      const std::string expression = cat('(', argument(), ')', suffix);
      if (const Result<Value> child = TRY(parse_expression(expression))(scope))
        all.push_back(
            as_variable(suffix.substr(suffix[0] == '.' ? 1 : 0), expression, child.value()));
    }
    return listing(std::move(all));
  }

  Answer registers() {
    const Scope scope = navigator_.scope();
    const bool are_vector = argument() == "vector";
    std::vector<std::string> names;
    for (const std::string words = argument();
         const llvm::StringRef word : llvm::split(words, ' ')) {
      if (!word.empty() && !are_vector) names.push_back(word.ltrim('$').str());
    }
    if (names.empty()) names = register_names(scope, are_vector);
    std::vector<std::string> lines;
    json::Array all;
    for (const std::string& name : names) {
      lines.push_back(TRY(register_text(name, TRY(format()), scope)));
      json::Object variable = as_variable(name, '$' + name, TRY(scope.find_register(name)));
      variable["has_children"] = are_vector;
      all.push_back(std::move(variable));
    }
    return json::Object{{"text", join(lines, "\n")}, {"variables", std::move(all)}};
  }

  Answer waves() {
    std::vector<std::string> lines{timeline_.launch().describe()};
    json::Array threads;
    for (const FollowedWave* wave : timeline_.waves()) {
      const bool waits = wave->state->turn.state == Turn::State::at_barrier;
      const u32 position = waits ? wave->state->turn.stopped_at : timeline_.position_of(*wave);
      const std::string state = wave->has_ended()
                                    ? "has ended"
                                    : cat(wave->current.site == nullptr ? "has not begun, " : "",
                                          waits ? "waits at a barrier, " : "",
                                          to_string(kept_.info->frames_at(position).front()),
                                          ", exec ", hex(wave->state->exec()));
      lines.push_back(cat(wave->id == navigator_.focus.wave ? "* " : "  ",
                          padded(cat(thread_of(wave->id)), 5), to_string(wave->id), ": ", state));
      if (!wave->has_ended())
        threads.push_back(json::Object{{"id", thread_of(wave->id)}, {"name", to_string(wave->id)}});
    }
    return json::Object{{"text", as_utf8(join(lines, "\n"))}, {"threads", std::move(threads)}};
  }

  Answer list() {
    const SourceLocation at = navigator_.scope().frame.location;
    const unsigned line =
        argument().empty() ? at.line : parse_number<unsigned>(argument()).value_or(0);
    const std::string text = line != 0 ? source_lines(at.file, std::max(line, 6U) - 5, 10) : "";
    if (!text.empty()) return saying(text);
    return debug_error("there is no such source to list",
                       "build with -g, and give a line's number or nothing");
  }

  Timeline& timeline_;
  const Findings& findings_;
  Channel channel_;
  KeptDebugInfo kept_{timeline_.launch().kernel().image};
  Navigator navigator_{timeline_, *kept_.info,
                       [this] { return channel_.is_ready() && !receive().empty(); }};
  json::Object request_;
  bool has_warned_ = false;
};

}  // namespace

Result<> debug_launch(Timeline& timeline, const Findings& findings, const std::string& folder) {
  return Session(timeline, findings, TRY(Channel::connect(folder))).run();
}

}  // namespace wavekiln::observe
