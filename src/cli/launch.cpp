#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "cli/argument_order.h"
#include "cli/command.h"
#include "cli/npy.h"
#include "cli/observed_run.h"
#include "diagnose/loader_rules.h"
#include "formats/nvidia/image.h"
#include "runtime/backends/emu/emu_backend.h"
#include "support/file.h"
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

// What to do with one buffer after the launch.
struct Request {
  std::size_t argument;
  std::string label;
  std::string value;  // What follows the '='.
};

class Launch final : public Command {
 public:
  Description describe() override {
    Description description{
        "launch",
        "Run one kernel with no host program, time it, and show or check its results",
        {
            {"FILE", "FILE", &file_, "A code object or bundle", required},
            {"--kernel", "NAME", &kernel_name_, "Which kernel, if there are several"},
            {"--grid", "X[,Y[,Z]]", &grid_, "The number of workgroups", required},
            {"--block", "X[,Y[,Z]]", &block_, "The work-items in each", required},
            {"--arg", "VALUE", &argument_texts_, "The next argument; see below"},
            {"--arg-block", "FILE", &block_file_,
             "The arguments as the kernel lays them out; --arg NAME=VALUE adds the pointers"},
            {"--lds", "BYTES", &dynamic_lds_, "Dynamic LDS for each workgroup"},
            {"--device", "ID", &device_,
             "emu:gfx906, hip:0, ... (default: a card that fits, else the emulator)"},
            {"--print", "ARG", &prints_,
             "Print a buffer afterwards; ARG is its name or its number from 0"},
            {"--save", "ARG=FILE.npy", &saves_, "Write a buffer afterwards"},
            {"--expect", "ARG=BUFFER", &expectations_,
             "Fail unless a buffer ends up like this one"},
            {"--tolerance", "T", &tolerance_,
             "Let --expect differ by T * max(1, |expected|) (default 0)"},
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
      --arg f32:3 --arg x.npy --arg y.npy --arg i32:1000 --save y=result.npy)")};
    observe_.describe(description.options);
    return description;
  }

  Result<> run() override {
    if (dynamic_lds_ < 0 || repeat_ < 1 || tolerance_ < 0 || !std::isfinite(tolerance_)) {
      return usage_error("--lds, --repeat or --tolerance is out of range",
                         "use at least 0, 1 and 0");
    }
    if (tolerance_ > 0 && expectations_.empty())
      return needs_other_option("--tolerance", "--expect");
    if (observe_.profile_only && !(prints_.empty() && saves_.empty() && expectations_.empty())) {
      return usage_error("--profile-only gives no results for --print, --save or --expect",
                         "use --profile, which runs the whole grid");
    }
    const LaunchConfig config{TRY(parse_size("--grid", grid_)), TRY(parse_size("--block", block_)),
                              static_cast<std::uint32_t>(dynamic_lds_)};
    for (const std::string& text : argument_texts_) {
      arguments_.push_back(TRY(parse_named_argument(text, arguments_.size())));
    }

    TRY(protect_files());
    if (observe_.any() || is_observed()) TRY(observe());

    image_ = TRY(read_file(file_));
    const Device device = TRY(device_.empty() ? open_device_for(as_bytes(image_), quote(file_))
                                              : open_device(device_));
    if (device_.empty()) report(cat("wavekiln: running on ", device.info().id));
    const Kernel kernel = TRY(load_kernel(device));
    TRY(match_arguments(kernel));
    const auto prints = TRY(resolve(prints_, kernel.info(), /*has_value=*/false));
    const auto saves = TRY(resolve(saves_, kernel.info(), /*has_value=*/true));
    const auto expectations = TRY(resolve(expectations_, kernel.info(), /*has_value=*/true));
    std::vector<Array> expected;
    for (const Request& expectation : expectations)
      expected.push_back(TRY(expected_values(expectation)));

    const Seconds time = TRY(execute(device, kernel, config));
    if (observe_.profile_only) return {};
    print(cat(quote(kernel.info().name), " ran on ", device.info().id, " in ", milliseconds(time),
              repeat_ > 1 ? cat(" (median of ", repeat_, ')') : ""));
    for (const Request& request : prints)
      print(cat(request.label, " = ", values_of(request).to_string()));
    for (const Request& request : saves) TRY(write_npy(request.value, values_of(request)));
    for (std::size_t index = 0; index < expected.size(); ++index)
      TRY(compare(expectations[index], expected[index]));
    return {};
  }

 private:
  Result<> observe() {
    TRY(check_is_emulator(device_));
    if (device_.empty()) device_ = "emu";
    return observe_.any() ? go_on_observed(observe_, file_) : Result<>();
  }

  Result<> match_arguments(const Kernel& kernel) {
    std::optional<std::string> block;
    if (!block_file_.empty()) block = TRY(read_file(block_file_));
    arguments_ = TRY(in_order_of(kernel.info(), std::move(arguments_), block));
    std::vector<std::string> types;
    std::ranges::transform(arguments_, std::back_inserter(types), &KernelArgument::type);
    return kernel.check_types(types);
  }

  [[nodiscard]] Result<> protect_files() const {
    const auto value_of = [](const std::string& text) { return text.substr(text.find('=') + 1); };
    std::vector<std::string> inputs{file_, block_file_};
    for (const KernelArgument& argument : arguments_) inputs.push_back(argument.file);
    for (const std::string& text : expectations_) {
      const std::string value = value_of(text);
      inputs.insert(inputs.end(), {value, value.substr(value.find(':') + 1)});
    }
    std::vector<std::string> outputs = observe_.outputs();
    std::ranges::transform(saves_, std::back_inserter(outputs), value_of);
    return refuse_to_overwrite(inputs, outputs);
  }

  [[nodiscard]] Result<Kernel> load_kernel(const Device& device) const {
    const Module module = TRY(device.load(as_bytes(image_), quote(file_)));
    if (!kernel_name_.empty()) return module.kernel(kernel_name_);
    std::vector<std::string> names = module.kernel_names();
    if (names.size() == 1) return module.kernel(names.front());
    std::ranges::transform(names, names.begin(), quote);
    return usage_error(cat(quote(file_), " has ", count_of(names.size(), "kernel")),
                       names.empty()
                           ? "give --kernel the function's name, to learn why it is not one"
                           : cat("choose with --kernel: ", join(names)));
  }

  [[nodiscard]] Result<std::vector<Request>> resolve(std::span<const std::string> texts,
                                                     const KernelInfo& kernel,
                                                     bool has_value) const {
    std::vector<Request> requests;
    for (const std::string& text : texts) {
      const std::size_t equals = has_value ? text.find('=') : text.size();
      if (equals == std::string::npos)
        return usage_error(cat(quote(text), " has no '='"), "write 2=result.npy or y=result.npy");
      const std::string key = text.substr(0, equals);
      const std::size_t index = parameter_index(kernel, key);
      const bool has_name =
          index < kernel.parameters.size() && kernel.parameters[index].name == key;
      if (index >= arguments_.size() || !arguments_[index].is_buffer) {
        return usage_error(cat(quote(key), " is not a buffer argument of ", quote(kernel.name)),
                           "give its name in the kernel, or its number counting from 0");
      }
      requests.push_back(
          {index, has_name ? key : "arg" + key, has_value ? text.substr(equals + 1) : ""});
    }
    return requests;
  }

  [[nodiscard]] const Array& values_of(const Request& request) const {
    return arguments_[request.argument].values;
  }

  [[nodiscard]] Result<Array> expected_values(const Request& request) const {
    Array expected = TRY(parse_kernel_argument(request.value, request.argument)).values;
    if (expected.count() == values_of(request).count()) return expected;
    return usage_error(cat(request.label, " has ", count_of(values_of(request).count(), "element"),
                           ", but ", quote(request.value), " has ", expected.count()),
                       "expect a buffer of the same length");
  }

  [[nodiscard]] Result<> compare(const Request& request, const Array& expected) const {
    const Array& got = values_of(request);
    if (const auto index = first_difference(got, expected, tolerance_)) {
      return Diagnostic{Status::kernel_fault, "wrong-result",
                        cat(request.label, '[', *index, "] is ", got.type->format(got.at(*index)),
                            ", but ", expected.type->format(expected.at(*index)), " was expected"),
                        "correct the kernel, or allow for rounding with --tolerance"};
    }
    print(cat(request.label, " matches"));
    return {};
  }

  // Leaves the results in the arguments, and gives the median time.
  Result<Seconds> execute(const Device& device, Kernel kernel, const LaunchConfig& config) {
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
    const bool reloads = repeat_ > 1 && may_have_variables(as_bytes(image_), device);
    while (std::ssize(times) < repeat_) {
      if (reloads && !times.empty()) kernel = TRY(load_kernel(device));
      for (const auto& [buffer, bytes] : buffers) TRY(buffer.write_bytes(*bytes));
      const Event start = TRY(stream.record());
      TRY(stream.launch_with(kernel, config, views));
      const Event stop = TRY(stream.record());
      times.push_back(TRY(stop.since(start)));
    }
    if (observe_.profile_only) buffers.clear();
    for (const auto& [buffer, bytes] : buffers) TRY(buffer.read_bytes(*bytes));
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  std::string file_, kernel_name_, grid_, block_, block_file_, device_;
  std::vector<std::string> argument_texts_, prints_, saves_, expectations_;
  int dynamic_lds_ = 0;
  int repeat_ = 1;
  double tolerance_ = 0;
  ObserveFlags observe_;
  std::string image_;
  std::vector<KernelArgument> arguments_;
};

}  // namespace

std::unique_ptr<Command> launch_command() { return std::make_unique<Launch>(); }

}  // namespace wavekiln::cli
