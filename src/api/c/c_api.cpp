#include "wavekiln/c_api.h"

#include "api/c/descriptions.h"
#include "api/c/options.h"
#include "edit/inspect/json.h"
#include "runtime/backends/emu/watched_emulator.h"
#include "support/text.h"
#include "support/try.h"
#include "wavekiln/wavekiln.h"

using namespace wavekiln;

// NOLINTBEGIN(readability-identifier-naming)
struct wavekiln_error {
  Diagnostic diagnostic;
  std::string text = diagnostic.to_string();
};
struct wavekiln_output {
  std::string data;
  std::string warnings{};
};
struct wavekiln_device : Device {
  std::function<std::string()> report{};  // Null unless it is watched.
};
struct wavekiln_buffer : Buffer {};
struct wavekiln_module : Module {};
struct wavekiln_kernel : Kernel {};
// NOLINTEND(readability-identifier-naming)

namespace {

// No exception may reach the caller. `needed` are the parameters that must not be null.
wavekiln_error* guarded(std::initializer_list<const void*> needed, auto work) noexcept try {
  for (const void* pointer : needed) {
    if (pointer != nullptr) continue;
    return new wavekiln_error{{Status::invalid_argument, "usage", "a parameter is NULL",
                               "check the result of the call that should have made it"}};
  }
  const Result<> result = work();
  return result ? nullptr : new wavekiln_error{result.error()};
} catch (const std::exception& error) {
  return new (std::nothrow)
      wavekiln_error{{Status::system_error, "system-error", error.what(), "free some memory"}};
}

template <class Handle, class T>
Result<> hand_over(Result<T> made, Handle** to) {
  *to = nullptr;
  if (!made) return made.error();
  *to = new Handle{std::move(made).value()};
  return {};
}

wavekiln_error* describe(const auto* handle, wavekiln_output** json) {
  return guarded({handle, static_cast<void*>(json)},
                 [&] { return hand_over(Result<std::string>(json_of(*handle)), json); });
}

Result<wavekiln_output> compile_with(const Source& source, const char* const* words) {
  const Binary binary = TRY(compile(source, TRY(compile_options_from(words))));
  wavekiln_output output{std::string(binary.text())};
  for (const Diagnostic& warning : binary.warnings) output.warnings += warning.to_string() + '\n';
  return output;
}

Result<wavekiln_output> inspect(const char* path) {
  wavekiln_output output;
  TRY(inspect_as_json(path, {}, [&](std::string_view part) { output.data += part; }));
  return output;
}

Result<wavekiln_device> open_watched(std::string_view id, const char* const* words) {
  if (id != "emu" && !id.starts_with("emu:")) {
    return Diagnostic{Status::invalid_argument, "usage",
                      cat("only the emulator can check or profile, and ", quote(id), " is none"),
                      "name one such as emu:gfx942"};
  }
  const std::string_view model = id == "emu" ? "" : id.substr(id.find(':') + 1);
  auto [device, report] = TRY(open_watched_emulator(model, TRY(watch_options_from(words))));
  return wavekiln_device{std::move(device), std::move(report)};
}

Result<std::string> report_of(const wavekiln_device& device) {
  if (device.report) return device.report();
  return Diagnostic{Status::invalid_argument, "usage", "the device is not watched",
                    "open it with the option check or profile"};
}

wavekiln_error* launch(const wavekiln_kernel* kernel, const uint32_t* grid, const uint32_t* block,
                       LaunchConfig config, const void* const* values, const size_t* sizes,
                       size_t count) {
  const void* lists = count == 0 || (values != nullptr && sizes != nullptr) ? kernel : nullptr;
  return guarded({kernel, grid, block, lists}, [&] {
    config.grid = {grid[0], grid[1], grid[2]};
    config.block = {block[0], block[1], block[2]};
    std::vector<Argument> arguments;
    for (size_t index = 0; index < count; ++index)
      arguments.emplace_back(values[index], sizes[index]);
    return kernel->launch_with(config, arguments);
  });
}

ByteView bytes_at(const void* data, size_t size) {
  return {static_cast<const std::byte*>(data), size};
}

}  // namespace

const char* wavekiln_version() {
  static const auto& text = *new std::string(version());
  return text.c_str();
}

const char* wavekiln_error_rule(const wavekiln_error* error) {
  return error->diagnostic.rule.c_str();
}
const char* wavekiln_error_message(const wavekiln_error* error) {
  return error->diagnostic.message.c_str();
}
const char* wavekiln_error_fix(const wavekiln_error* error) {
  return error->diagnostic.fix.c_str();
}
const char* wavekiln_error_text(const wavekiln_error* error) { return error->text.c_str(); }
void wavekiln_error_free(wavekiln_error* error) { delete error; }

const char* wavekiln_output_data(const wavekiln_output* output) { return output->data.c_str(); }
size_t wavekiln_output_size(const wavekiln_output* output) { return output->data.size(); }
const char* wavekiln_output_warnings(const wavekiln_output* output) {
  return output->warnings.c_str();
}
void wavekiln_output_free(wavekiln_output* output) { delete output; }

wavekiln_error* wavekiln_compile(const char* name, const void* source, size_t size,
                                 const char* const* options, wavekiln_output** code) {
  return guarded({name, source, static_cast<void*>(code)}, [&] {
    return hand_over(compile_with({name, std::string(as_text(bytes_at(source, size)))}, options),
                     code);
  });
}

wavekiln_error* wavekiln_inspect(const char* path, wavekiln_output** json) {
  return guarded({path, static_cast<void*>(json)}, [&] { return hand_over(inspect(path), json); });
}

wavekiln_error* wavekiln_device_open(const char* id, wavekiln_device** device) {
  return guarded({id, static_cast<void*>(device)},
                 [&] { return hand_over(open_device(id), device); });
}
wavekiln_error* wavekiln_device_open_watched(const char* id, const char* const* options,
                                             wavekiln_device** device) {
  return guarded({id, static_cast<void*>(device)},
                 [&] { return hand_over(open_watched(id, options), device); });
}
wavekiln_error* wavekiln_device_report(const wavekiln_device* device, wavekiln_output** json) {
  return guarded({device, static_cast<void*>(json)},
                 [&] { return hand_over(report_of(*device), json); });
}
wavekiln_error* wavekiln_device_describe(const wavekiln_device* device, wavekiln_output** json) {
  return describe(device, json);
}
wavekiln_error* wavekiln_device_cancel(const wavekiln_device* device) {
  return guarded({device}, [&] { return device->cancel(); });
}
void wavekiln_device_free(wavekiln_device* device) { delete device; }

wavekiln_error* wavekiln_buffer_create(const wavekiln_device* device, size_t size,
                                       wavekiln_buffer** buffer) {
  return guarded({device, static_cast<void*>(buffer)},
                 [&] { return hand_over(device->allocate(size), buffer); });
}
void* wavekiln_buffer_address(const wavekiln_buffer* buffer) { return buffer->address(); }
size_t wavekiln_buffer_size(const wavekiln_buffer* buffer) { return buffer->size(); }
wavekiln_error* wavekiln_buffer_write(const wavekiln_buffer* buffer, const void* from,
                                      size_t size) {
  return guarded({buffer, from}, [&] { return buffer->write_bytes(bytes_at(from, size)); });
}
wavekiln_error* wavekiln_buffer_read(const wavekiln_buffer* buffer, void* to, size_t size) {
  return guarded({buffer, to},
                 [&] { return buffer->read_bytes({static_cast<std::byte*>(to), size}); });
}
void wavekiln_buffer_free(wavekiln_buffer* buffer) { delete buffer; }

wavekiln_error* wavekiln_module_load(const wavekiln_device* device, const void* image, size_t size,
                                     wavekiln_module** module) {
  return guarded({device, image, static_cast<void*>(module)},
                 [&] { return hand_over(device->load(bytes_at(image, size)), module); });
}
wavekiln_error* wavekiln_module_describe(const wavekiln_module* module, wavekiln_output** json) {
  return describe(module, json);
}
wavekiln_error* wavekiln_module_variable(const wavekiln_module* module, const char* name,
                                         wavekiln_buffer** buffer) {
  return guarded({module, name, static_cast<void*>(buffer)},
                 [&] { return hand_over(module->variable(name), buffer); });
}
void wavekiln_module_free(wavekiln_module* module) { delete module; }

wavekiln_error* wavekiln_kernel_find(const wavekiln_module* module, const char* name,
                                     wavekiln_kernel** kernel) {
  return guarded({module, name, static_cast<void*>(kernel)},
                 [&] { return hand_over(module->kernel(name), kernel); });
}

wavekiln_error* wavekiln_kernel_describe(const wavekiln_kernel* kernel, wavekiln_output** json) {
  return describe(kernel, json);
}

wavekiln_error* wavekiln_kernel_check_types(const wavekiln_kernel* kernel, const char* const* types,
                                            size_t count) {
  const void* list = count == 0 || types != nullptr ? kernel : nullptr;
  return guarded({kernel, list}, [&] {
    return kernel->check_types(std::vector<std::string>(types, types + count));
  });
}

wavekiln_error* wavekiln_kernel_launch(const wavekiln_kernel* kernel, const uint32_t grid[3],
                                       const uint32_t block[3], uint32_t dynamic_lds_bytes,
                                       const void* const* values, const size_t* sizes,
                                       size_t count) {
  return launch(kernel, grid, block, {.dynamic_lds_bytes = dynamic_lds_bytes}, values, sizes,
                count);
}
wavekiln_error* wavekiln_kernel_launch_cooperative(const wavekiln_kernel* kernel,
                                                   const uint32_t grid[3], const uint32_t block[3],
                                                   uint32_t dynamic_lds_bytes,
                                                   const void* const* values, const size_t* sizes,
                                                   size_t count) {
  return launch(kernel, grid, block, {.dynamic_lds_bytes = dynamic_lds_bytes, .cooperative = true},
                values, sizes, count);
}
void wavekiln_kernel_free(wavekiln_kernel* kernel) { delete kernel; }
