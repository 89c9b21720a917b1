/* The C interface, for C and for other languages. Later releases only add to it.
 *
 * A function that can fail returns NULL on success, and else an error, which the caller frees. What
 * it makes goes to its last parameter. Handles may be freed in any order, and freeing NULL does
 * nothing. All calls are thread-safe. */
#ifndef WAVEKILN_C_API_H
#define WAVEKILN_C_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */
typedef struct wavekiln_error wavekiln_error;
typedef struct wavekiln_output wavekiln_output;
typedef struct wavekiln_device wavekiln_device;
typedef struct wavekiln_buffer wavekiln_buffer;
typedef struct wavekiln_module wavekiln_module;
typedef struct wavekiln_kernel wavekiln_kernel;
/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

const char* wavekiln_version(void);

/* These strings live as long as the error. The text is all of it, as the command line prints it. */
const char* wavekiln_error_rule(const wavekiln_error* error);
const char* wavekiln_error_message(const wavekiln_error* error);
const char* wavekiln_error_fix(const wavekiln_error* error);
const char* wavekiln_error_text(const wavekiln_error* error);
void wavekiln_error_free(wavekiln_error* error);

/* A zero follows the data, and is not counted. */
const char* wavekiln_output_data(const wavekiln_output* output);
size_t wavekiln_output_size(const wavekiln_output* output);
const char* wavekiln_output_warnings(const wavekiln_output* output);
void wavekiln_output_free(wavekiln_output* output);

/* The name's extension helps to tell the language. `options` ends with NULL, or is NULL. Each is
 * KEY=VALUE, with a value as for `wavekiln build`:
 *   target, kernel, mllvm, hip-flag   These may be repeated.
 *   format, O, code-object-version
 *   cache                             0 or 1 */
wavekiln_error* wavekiln_compile(const char* name, const void* source, size_t size,
                                 const char* const* options, wavekiln_output** code);

/* Gives what `wavekiln inspect --json` prints. */
wavekiln_error* wavekiln_inspect(const char* path, wavekiln_output** json);

/* "emu:gfx942", "hip:0" or "cuda:0". */
wavekiln_error* wavekiln_device_open(const char* id, wavekiln_device** device);
/* The same for an emulator that checks or profiles its launches. `options` is as for
 * wavekiln_compile, with the meanings that `wavekiln launch` gives them:
 *   check, profile, profile-only, cold   0 or 1
 *   ignore                               This may be repeated. */
wavekiln_error* wavekiln_device_open_watched(const char* id, const char* const* options,
                                             wavekiln_device** device);
/* What such a device has found and predicted so far, as `wavekiln launch --json` prints it. */
wavekiln_error* wavekiln_device_report(const wavekiln_device* device, wavekiln_output** json);
/* Gives id, name, target, memory_bytes, compute_units, wave_size, max_workgroup_size and lds_bytes.
 */
wavekiln_error* wavekiln_device_describe(const wavekiln_device* device, wavekiln_output** json);
/* Makes the launches that other threads are waiting for fail. Only the emulator can. */
wavekiln_error* wavekiln_device_cancel(const wavekiln_device* device);
void wavekiln_device_free(wavekiln_device* device);

wavekiln_error* wavekiln_buffer_create(const wavekiln_device* device, size_t size,
                                       wavekiln_buffer** buffer);
/* What a kernel's pointer argument has to hold. */
void* wavekiln_buffer_address(const wavekiln_buffer* buffer);
size_t wavekiln_buffer_size(const wavekiln_buffer* buffer);
wavekiln_error* wavekiln_buffer_write(const wavekiln_buffer* buffer, const void* from, size_t size);
wavekiln_error* wavekiln_buffer_read(const wavekiln_buffer* buffer, void* to, size_t size);
void wavekiln_buffer_free(wavekiln_buffer* buffer);

wavekiln_error* wavekiln_module_load(const wavekiln_device* device, const void* image, size_t size,
                                     wavekiln_module** module);
/* Gives the names of its kernels and of its variables. */
wavekiln_error* wavekiln_module_describe(const wavekiln_module* module, wavekiln_output** json);
wavekiln_error* wavekiln_module_variable(const wavekiln_module* module, const char* name,
                                         wavekiln_buffer** buffer);
void wavekiln_module_free(wavekiln_module* module);

wavekiln_error* wavekiln_kernel_find(const wavekiln_module* module, const char* name,
                                     wavekiln_kernel** kernel);
/* Gives name, parameter_count, max_workgroup_size, lds_bytes, scratch_bytes, vgprs, sgprs and
 * wave_size. */
wavekiln_error* wavekiln_kernel_describe(const wavekiln_kernel* kernel, wavekiln_output** json);
/* Fails if the kernel would misread arguments of these types, such as an integer for a float. Each
 * is a number such as "i32" or "f16", a buffer such as "f32*" or "*", or "" for anything else. */
wavekiln_error* wavekiln_kernel_check_types(const wavekiln_kernel* kernel, const char* const* types,
                                            size_t count);
/* Runs it and waits. `grid` counts workgroups. Argument i is the `sizes[i]` bytes at `values[i]`.
 */
wavekiln_error* wavekiln_kernel_launch(const wavekiln_kernel* kernel, const uint32_t grid[3],
                                       const uint32_t block[3], uint32_t dynamic_lds_bytes,
                                       const void* const* values, const size_t* sizes,
                                       size_t count);
/* The same, with all workgroups running at once, so that they may wait for each other. */
wavekiln_error* wavekiln_kernel_launch_cooperative(const wavekiln_kernel* kernel,
                                                   const uint32_t grid[3], const uint32_t block[3],
                                                   uint32_t dynamic_lds_bytes,
                                                   const void* const* values, const size_t* sizes,
                                                   size_t count);
void wavekiln_kernel_free(wavekiln_kernel* kernel);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
