#include <sys/stat.h>
#include <unistd.h>

#include "api/hsa/extensions.h"
#include "support/file.h"

namespace wavekiln::hsa {
namespace {

template <class Body>
Code executable_call(const Executable* handle, Body body,
                     const char* function = __builtin_FUNCTION()) {
  return api_call(
      [&](Runtime& runtime) -> Reply {
        return body(runtime, *TRY(runtime.executables.find(handle)));
      },
      function);
}

Code add_reader(Runtime& runtime, Reader** out, ByteView bytes, std::string copy = "") {
  if (out == nullptr) return Code::invalid_argument;
  const auto reader = std::make_shared<Reader>(bytes, std::move(copy));
  if (!reader->copy.empty()) reader->bytes = as_bytes(reader->copy);
  runtime.readers.add(reader.get(), reader);
  return give<Reader*>(out, reader.get());
}

Code read_part_of_file(int file, std::size_t offset, std::size_t size, Reader** reader) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (size == 0 || size > max_input_bytes) return Code::invalid_file;
    std::string bytes(size, '\0');
    if (pread(file, bytes.data(), size, static_cast<off_t>(offset)) != std::ssize(bytes))
      return Code::invalid_file;
    return add_reader(runtime, reader, {}, std::move(bytes));
  });
}

// A kernel's descriptor has these too.
Reply variable_attribute(const LoadedSymbol& it, u32 attribute, void* out) {
  const Segment* segment = it.code->object.segment_holding(it.symbol->address, it.symbol->size);
  const bool is_constant = segment != nullptr && !segment->is_writable;
  switch (attribute) {
    case 6: return give<u32>(out, 0);  // It belongs to an agent.
    case 7: return give<u32>(out, is_constant ? 1 : 0);
    case 9: return give<u32>(out, it.symbol->size);
    case 10: return give<bool>(out, is_constant);
    case 21: return give<u64>(out, it.address());
    default: return unknown_attribute("symbol", attribute);
  }
}

Reply kernel_attribute(const LoadedSymbol& it, u32 attribute, void* out) {
  const auto descriptor = load<KernelDescriptor>(emu::pointer_to(it.address()));
  switch (attribute) {
    case 11: return give<u32>(out, it.kernel->kernarg_bytes);
    case 12: return give<u32>(out, 16);  // The arguments' alignment.
    case 13: return give<u32>(out, descriptor.lds_bytes);
    case 14: return give<u32>(out, descriptor.scratch_bytes);
    case 15: return give<bool>(out, descriptor.uses_dynamic_stack());
    case 19: return give<u32>(out, it.kernel->wave_size);
    case 22: return give<u64>(out, it.address());
    default: return variable_attribute(it, attribute, out);
  }
}

Code code_attribute(const LoadedCode* code, u32 attribute, void* out) {
  return api_call([&](Runtime&) -> Reply {
    if (code == nullptr) return Code::invalid_code_object;
    const u64 storage = emu::address_of(code->storage.data());
    const std::string uri =
        cat("memory://", getpid(), "#offset=", hex(storage), "&size=", code->storage.size());
    switch (attribute) {
      case 1: return give<const Executable*>(out, code->executable);
      case 2:                            // It belongs to an agent,
      case 4: return give<u32>(out, 2);  // and came from memory.
      case 3: return give<Agent*>(out, code->agent);
      case 5: return give<u64>(out, storage);
      case 6: return give<u64>(out, code->storage.size());
      case 8:
      case 9: return give<u64>(out, code->image->base());
      case 10: return give<u64>(out, code->image->size());
      case 11: return give<u32>(out, uri.size());
      case 12: return give_text(out, uri.size(), uri);
      default: return unknown_attribute("code object", attribute);
    }
  });
}

// The host reaches loaded code at the device's address.
Code host_address_of(const void* address, const void** out) {
  return api_call([&](Runtime& runtime) {
    return runtime.loader.code_holding(emu::address_of(address)) ? give<const void*>(out, address)
                                                                 : Code::invalid_argument;
  });
}

Code list_segments() {
  return finish_call("hsa_ven_amd_loader_query_segment_descriptors", not_implemented("that call"));
}

Code executable_holding(const void* address, const Executable** out) {
  return api_call([&](Runtime& runtime) {
    const auto code = runtime.loader.code_holding(emu::address_of(address));
    return code ? give<const Executable*>(out, code->executable) : Code::invalid_argument;
  });
}

Code list_code(const Executable* handle, Code (*visit)(const Executable*, const LoadedCode*, void*),
               void* data) {
  return executable_call(handle, [&](Runtime&, const Executable& executable) {
    if (visit == nullptr) return Code::invalid_argument;
    return for_each(executable.code,
                    [&](const auto& code) { return visit(handle, code.get(), data); });
  });
}

Code list_executables(Code (*visit)(const Executable*, void*), void* data) {
  return api_call([&](Runtime& runtime) {
    if (visit == nullptr) return Code::invalid_argument;
    return for_each(runtime.executables.all(),
                    [&](const auto& it) { return visit(it.get(), data); });
  });
}

}  // namespace

std::span<void* const> loader_extension() {
  static const std::array table{
      reinterpret_cast<void*>(host_address_of),    reinterpret_cast<void*>(list_segments),
      reinterpret_cast<void*>(executable_holding), reinterpret_cast<void*>(list_code),
      reinterpret_cast<void*>(code_attribute),     reinterpret_cast<void*>(read_part_of_file),
      reinterpret_cast<void*>(list_executables)};
  return table;
}

HSA_API Code hsa_code_object_reader_create_from_memory(const std::byte* bytes, std::size_t size,
                                                       Reader** reader) {
  return api_call([&](Runtime& runtime) {
    return bytes != nullptr && size != 0 ? add_reader(runtime, reader, {bytes, size})
                                         : Code::invalid_argument;
  });
}

HSA_API Code hsa_code_object_reader_create_from_file(int file, Reader** reader) {
  struct stat facts{};
  return fstat(file, &facts) == 0 ? read_part_of_file(file, 0, facts.st_size, reader)
                                  : Code::invalid_file;
}

HSA_API Code hsa_code_object_reader_destroy(const Reader* reader) {
  return api_call([&](Runtime& runtime) { return runtime.readers.remove(reader); });
}

// HSA 1.0 had code objects where later versions have readers.
HSA_API Code hsa_code_object_deserialize(const char* bytes, std::size_t size,
                                         const char* /*options*/, Reader** code) {
  return api_call([&](Runtime& runtime) {
    return bytes != nullptr && size != 0 ? add_reader(runtime, code, {}, {bytes, size})
                                         : Code::invalid_argument;
  });
}

HSA_API Code hsa_code_object_destroy(const Reader* code) {
  return hsa_code_object_reader_destroy(code);
}

// The rounding mode is in each kernel's descriptor, and ROCm's options only ask for dumps.
HSA_API Code hsa_executable_create_alt(u32 profile, u32 /*rounding*/, const char* /*options*/,
                                       Executable** out) {
  return api_call([&](Runtime& runtime) {
    if (out == nullptr || profile > 1) return Code::invalid_argument;
    const auto executable = std::make_shared<Executable>(profile);
    runtime.executables.add(executable.get(), executable);
    return give<Executable*>(out, executable.get());
  });
}

HSA_API Code hsa_executable_create(u32 profile, u32 is_frozen, const char* options,
                                   Executable** out) {
  const Code code = hsa_executable_create_alt(profile, 0, options, out);
  if (code == Code::success) (*out)->is_frozen = is_frozen != 0;
  return code;
}

HSA_API Code hsa_executable_destroy(const Executable* executable) {
  return api_call([&](Runtime& runtime) { return runtime.executables.remove(executable); });
}

HSA_API Code hsa_executable_load_agent_code_object(const Executable* handle, Agent* agent,
                                                   const Reader* reader, const char* /*options*/,
                                                   LoadedCode** loaded) {
  return executable_call(handle, [&](Runtime& runtime, Executable& executable) -> Reply {
    if (executable.is_frozen) return Code::frozen_executable;
    TRY(runtime.gpu(agent));
    const ByteView bytes = TRY(runtime.readers.find(reader))->bytes;
    give<LoadedCode*>(loaded, TRY(runtime.loader.load(executable, *agent, bytes)).get());
    return Code::success;
  });
}

HSA_API Code hsa_executable_load_code_object(const Executable* executable, Agent* agent,
                                             const Reader* code, const char* options) {
  return hsa_executable_load_agent_code_object(executable, agent, code, options, nullptr);
}

HSA_API Code hsa_executable_freeze(const Executable* handle, const char* /*options*/) {
  return executable_call(handle, [](Runtime&, Executable& executable) {
    return std::exchange(executable.is_frozen, true) ? Code::frozen_executable : Code::success;
  });
}

// Code that is not valid does not load.
HSA_API Code hsa_executable_validate(const Executable* handle, u32* faults) {
  return executable_call(handle, [&](Runtime&, Executable&) { return give<u32>(faults, 0); });
}

HSA_API Code hsa_executable_validate_alt(const Executable* handle, const char* /*options*/,
                                         u32* faults) {
  return hsa_executable_validate(handle, faults);
}

HSA_API Code hsa_executable_get_info(const Executable* handle, u32 attribute, void* out) {
  return executable_call(handle, [&](Runtime&, const Executable& executable) -> Reply {
    if (attribute == 1) return give<u32>(out, executable.profile);
    if (attribute == 2) return give<u32>(out, executable.is_frozen ? 1 : 0);
    return unknown_attribute("executable", attribute);
  });
}

HSA_API Code hsa_executable_get_symbol_by_name(const Executable* handle, const char* name,
                                               const Agent* const* agent,
                                               const LoadedSymbol** out) {
  return executable_call(handle, [&](Runtime&, const Executable& executable) {
    if (name == nullptr) return Code::invalid_argument;
    for (auto [entry, end] = executable.by_name.equal_range(name); entry != end; ++entry) {
      if (agent != nullptr && entry->second->code->agent == *agent)
        return give<const LoadedSymbol*>(out, entry->second);
    }
    return Code::invalid_symbol_name;
  });
}

HSA_API Code hsa_executable_get_symbol(const Executable* executable, const char* /*module*/,
                                       const char* name, const Agent* agent, int /*convention*/,
                                       const LoadedSymbol** out) {
  return hsa_executable_get_symbol_by_name(executable, name, &agent, out);
}

HSA_API Code hsa_executable_iterate_symbols(const Executable* handle,
                                            Code (*visit)(const Executable*, const LoadedSymbol*,
                                                          void*),
                                            void* data) {
  return executable_call(handle, [&](Runtime&, const Executable& executable) {
    if (visit == nullptr) return Code::invalid_argument;
    return for_each(executable.symbols,
                    [&](const LoadedSymbol& it) { return visit(handle, &it, data); });
  });
}

HSA_API Code hsa_executable_iterate_agent_symbols(const Executable* handle, const Agent* agent,
                                                  Code (*visit)(const Executable*, const Agent*,
                                                                const LoadedSymbol*, void*),
                                                  void* data) {
  return executable_call(handle, [&](Runtime&, const Executable& executable) {
    if (visit == nullptr) return Code::invalid_argument;
    return for_each(executable.symbols, [&](const LoadedSymbol& it) {
      return it.code->agent == agent ? visit(handle, agent, &it, data) : Code::success;
    });
  });
}

HSA_API Code hsa_executable_symbol_get_info(const LoadedSymbol* it, u32 attribute, void* out) {
  return api_call([&](Runtime&) -> Reply {
    if (it == nullptr) return Code::invalid_symbol;
    const std::string& name = it->symbol->name;
    switch (attribute) {
      case 0: return give<u32>(out, it->kernel != nullptr ? 1 : 0);
      case 1: return give<u32>(out, name.size());
      case 2: return give_text(out, name.size(), name);
      case 3: return give<u32>(out, 0);       // Its module has no name.
      case 5: return give<u32>(out, 1);       // The whole program sees it.
      case 17: return give<bool>(out, true);  // It is a definition.
      case 20: return give<Agent*>(out, it->code->agent);
      default:
        return (it->kernel != nullptr ? kernel_attribute : variable_attribute)(*it, attribute, out);
    }
  });
}

}  // namespace wavekiln::hsa
