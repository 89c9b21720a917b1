#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "cli/argument_order.h"
#include "cli/command.h"
#include "cli/launch_requests.h"
#include "cli/observed_run.h"
#include "cli/replay.h"
#include "diagnose/loader_rules.h"
#include "formats/nvidia/image.h"
#include "runtime/backends/emu/emu_backend.h"
#include "support/file.h"
#include "support/program.h"
#include "support/text.h"
#include "support/try.h"
#include "wavekiln/runtime.h"

namespace wavekiln::cli {
namespace {

using Seconds = std::chrono::duration<double>;

// "4", "4,2" or "4x2x1".
Result<Dim3> parse_size(std::string_view option, std::string text) {
  const auto refuse = [&] {
    return usage_error(cat(option, ' ', quote(text), " is not a size"), "write X, X,Y or X,Y,Z");
  };
  std::array<std::uint32_t, 3> sizes{1, 1, 1};
  const auto items = split(text, text.find('x') != std::string::npos ? 'x' : ',');
  if (items.size() > sizes.size()) return refuse();
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    const auto size = parse_number<std::uint32_t>(trim(items[axis]));
    if (!size) return refuse();
    sizes[axis] = *size;
  }
  return Dim3{sizes[0], sizes[1], sizes[2]};
}

std::string milliseconds(Seconds time) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.3f ms", time.count() * 1000);
  return text.data();
}

// Whether a launch could leave something in the module for the next one to find.
bool may_have_variables(ByteView image, const Device& device) {
  if (nvidia::is_image(image)) return true;
  const auto target = TargetId::parse(device.info().target);
  const auto object = target ? select_code(image, "", target.value()) : target.error();
  return !object || std::ranges::any_of(object->symbols, [&](const Symbol& symbol) {
    const Segment* segment = object->segment_holding(symbol.address, symbol.size);
    return symbol.is_defined && segment != nullptr && segment->is_writable &&
           symbol.name != "_DYNAMIC" && !symbol.name.starts_with("__hip_cuid_");
  });
}

class Launch final : public Command {
 public:
  Description describe() override {
    Description description{
        "launch",
        "Run one kernel with no host program, time it, and show or check its results",
        {
            {"FILE", "FILE", &file_, "A code object or bundle"},
            {"--kernel", "NAME", &kernel_name_, "Which kernel, if there are several"},
            {"--grid", "X[,Y[,Z]]", &grid_, "The number of workgroups"},
            {"--block", "X[,Y[,Z]]", &block_, "The work-items in each"},
            {"--arg", "VALUE", &argument_texts_, "The next argument; see below"},
            {"--arg-block", "FILE", &block_file_,
             "The arguments as the kernel lays them out; --arg NAME=VALUE adds the pointers"},
            {"--lds", "BYTES", &dynamic_lds_, "Dynamic LDS for each workgroup"},
            {"--replay", "DIR", &replay_folder_,
             "Take all that is not given from a launch that `run --capture` saved"},
            {"--type", "TYPE", &replay_type_, "With --replay, of the buffers that have none"},
            {"--device", "ID", &device_,
             "emu:gfx906, hip:0, ... (default: a card that fits, else the emulator)"},
            {"--repeat", "N", &repeat_,
             "Run N times from the same inputs, and give the median time"},
            {"--profile-only", "", &observe_.profile_only,
             "Like --profile, but run only a sample of the grid, and give no results"},
        },
        cat(kernel_argument_help, R"(

Examples:
  wavekiln launch saxpy.hsaco --grid 1 --block 4 \
      --arg f32:3 --arg 'f32[4]:iota' --arg 'f32[4]:1' --arg i32:4 --print 2
  wavekiln launch saxpy.hsaco --kernel saxpy --grid 4 --block 256 \
      --arg f32:3 --arg x.npy --arg y.npy --arg i32:1000 --save y=result.npy
  wavekiln launch edited.hsaco --replay captures/saxpy --profile)")};
    requests_.describe(description.options);
    observe_.describe(description.options);
    return description;
  }

  Result<> run() override {
    TRY(check_options());
    if (!replay_folder_.empty()) TRY(take_from_capture());
    if (!grid_.empty()) config_.grid = TRY(parse_size("--grid", grid_));
    if (!block_.empty()) config_.block = TRY(parse_size("--block", block_));
    if (!cat(grid_, block_).empty()) config_.remainder = {0, 0, 0};
    if (dynamic_lds_ != not_given) config_.dynamic_lds_bytes = dynamic_lds_;
    for (const std::string& text : argument_texts_) {
      arguments_.push_back(TRY(parse_named_argument(text, arguments_.size())));
    }

    TRY(protect_files());
    if (observe_.any() || is_observed()) TRY(observe());

    image_ = TRY(read_file(file_));
    const Device device = TRY(device_.empty() ? open_device_for(as_bytes(image_), quote(file_))
                                              : open_device(device_));
    if (device_.empty()) report(cat("wavekiln: running on ", device.info().id));
    const Module module = TRY(device.load(as_bytes(image_), quote(file_)));
    const Kernel kernel = TRY(find_kernel(module));
    if (replay_) TRY(replay_->allocate(device, module));
    TRY(match_arguments(kernel));
    const auto buffers = [&](std::size_t index) { return buffer_of(kernel.info(), index); };
    TRY(requests_.resolve(kernel.info(), buffers));

    const Seconds time = TRY(execute(device, kernel));
    if (observe_.profile_only) return {};
    print(cat(quote(kernel.info().name), " ran on ", device.info().id, " in ", milliseconds(time),
              repeat_ > 1 ? cat(" (median of ", repeat_, ')') : ""));
    TRY(requests_.carry_out(buffers));
    return replay_ ? compare_with(*replay_, kernel.info()) : Result<>();
  }

 private:
  static constexpr int not_given = INT_MIN;

  [[nodiscard]] Result<> check_options() const {
    const double tolerance = requests_.tolerance;
    if ((dynamic_lds_ < 0 && dynamic_lds_ != not_given) || repeat_ < 1 || tolerance < 0 ||
        !std::isfinite(tolerance)) {
      return usage_error("--lds, --repeat or --tolerance is out of range",
                         "use at least 0, 1 and 0");
    }
    if (observe_.profile_only && requests_.any()) {
      return usage_error("--profile-only gives no results for --print, --save or --expect",
                         "use --profile, which runs the whole grid");
    }
    if (!replay_folder_.empty()) {
      if (block_file_.empty()) return {};
      return usage_error("--replay and --arg-block both give the arguments", "leave one out");
    }
    for (const auto& [name, value] :
         {std::pair{"FILE", &file_}, {"--grid", &grid_}, {"--block", &block_}}) {
      if (value->empty())
        return usage_error(cat(name, " is required"), "see `wavekiln launch --help`");
    }
    if (!replay_type_.empty()) return needs_other_option("--type", "--replay");
    if (tolerance > 0 && !requests_.expects()) return needs_other_option("--tolerance", "--expect");
    return {};
  }

  Result<> take_from_capture() {
    const observe::Capture& capture =
        replay_.emplace(TRY(Replay::read(replay_folder_, replay_type_))).capture();
    config_ = capture.config;
    if (file_.empty()) file_ = observe::Capture::code_in(replay_folder_);
    if (kernel_name_.empty()) kernel_name_ = capture.kernel;
    return {};
  }

  Result<> observe() {
    TRY(check_is_emulator(device_));
    if (device_.empty()) device_ = "emu";
    return observe_.any() ? go_on_observed(observe_, file_) : Result<>();
  }

  Result<> match_arguments(const Kernel& kernel) {
    std::optional<ArgumentBlock> block;
    if (!block_file_.empty()) block = {TRY(read_file(block_file_))};
    if (replay_) block = {replay_->arguments(), /*has_valid_pointers=*/true};
    arguments_ = TRY(in_order_of(kernel.info(), std::move(arguments_), block));
    std::vector<std::string> types;
    std::ranges::transform(arguments_, std::back_inserter(types), &KernelArgument::type);
    return kernel.check_types(types);
  }

  [[nodiscard]] Result<> protect_files() const {
    Words inputs = requests_.inputs();
    append(inputs, {file_, block_file_});
    for (const KernelArgument& argument : arguments_) inputs.push_back(argument.file);
    std::error_code no_capture;
    for (const auto& entry : std::filesystem::directory_iterator(replay_folder_, no_capture))
      inputs.push_back(entry.path());
    Words outputs = observe_.outputs();
    append(outputs, requests_.outputs());
    return refuse_to_overwrite(inputs, outputs);
  }

  [[nodiscard]] Result<Kernel> find_kernel(const Module& module) const {
    if (!kernel_name_.empty()) return module.kernel(kernel_name_);
    std::vector<std::string> names = module.kernel_names();
    if (names.size() == 1) return module.kernel(names.front());
    std::ranges::transform(names, names.begin(), quote);
    return usage_error(cat(quote(file_), " has ", count_of(names.size(), "kernel")),
                       names.empty()
                           ? "give --kernel the function's name, to learn why it is not one"
                           : cat("choose with --kernel: ", join(names)));
  }

  // One from the capture lasts until the next call.
  Result<const Array*> buffer_of(const KernelInfo& kernel, std::size_t index) {
    if (index >= arguments_.size()) return nullptr;
    if (arguments_[index].is_buffer) return &arguments_[index].values;
    if (replay_) captured_buffer_ = TRY(replay_->buffer_of(kernel.parameters[index]));
    return captured_buffer_ ? &*captured_buffer_ : nullptr;
  }

  [[nodiscard]] Result<> compare_with(const Replay& replay, const KernelInfo& kernel) const {
    if (!replay.capture().has_finished || !argument_texts_.empty()) {
      print(cat("the results are not compared, since ", argument_texts_.empty()
                                                            ? "the captured launch did not finish"
                                                            : "--arg has changed the inputs"));
      return {};
    }
    TRY(replay.compare(kernel, requests_.tolerance));
    print("the results match those of the captured program");
    return {};
  }

  // Leaves the results in the arguments, and gives the median time.
  Result<Seconds> execute(const Device& device, Kernel kernel) {
    std::vector<std::pair<Buffer, Bytes*>> buffers;
    buffers.reserve(arguments_.size());  // The views below point into it.
    std::vector<Argument> views;
    for (KernelArgument& argument : arguments_) {
      Array& values = argument.values;
      if (argument.is_buffer) {
        views.emplace_back(
            buffers.emplace_back(TRY(device.allocate(values.bytes.size())), &values.bytes).first);
        note_element_type(buffers.back().first, values.type->name);
      } else {
        views.emplace_back(values.bytes.data(), values.bytes.size());
      }
    }

    const Stream stream = device.default_stream();
    std::vector<Seconds> times;
    const bool reloads = repeat_ > 1 && !replay_ && may_have_variables(as_bytes(image_), device);
    while (std::ssize(times) < repeat_) {
      if (reloads && !times.empty())
        kernel = TRY(find_kernel(TRY(device.load(as_bytes(image_), quote(file_)))));
      if (replay_) TRY(replay_->reset());
      for (const auto& [buffer, bytes] : buffers) TRY(buffer.write_bytes(*bytes));
      const Event start = TRY(stream.record());
      TRY(stream.launch_with(kernel, config_, views));
      const Event stop = TRY(stream.record());
      times.push_back(TRY(stop.since(start)));
    }
    if (observe_.profile_only) buffers.clear();
    for (const auto& [buffer, bytes] : buffers) TRY(buffer.read_bytes(*bytes));
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  std::string file_, kernel_name_, grid_, block_, block_file_, device_, replay_folder_,
      replay_type_;
  Words argument_texts_;
  int dynamic_lds_ = not_given;
  int repeat_ = 1;
  LaunchRequests requests_;
  ObserveFlags observe_;
  std::string image_;
  LaunchConfig config_;
  std::vector<KernelArgument> arguments_;
  std::optional<Replay> replay_;
  std::optional<Array> captured_buffer_;
};

}  // namespace

std::unique_ptr<Command> launch_command() { return std::make_unique<Launch>(); }

}  // namespace wavekiln::cli
