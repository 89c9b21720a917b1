/* Compiles a kernel and runs it, through the C interface. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wavekiln/c_api.h>

static const char source[] =
    "define amdgpu_kernel void @fill(ptr addrspace(1) %out, i32 %first) {\n"
    "  %item = call i32 @llvm.amdgcn.workitem.id.x()\n"
    "  %at = getelementptr i32, ptr addrspace(1) %out, i32 %item\n"
    "  %value = add i32 %first, %item\n"
    "  store i32 %value, ptr addrspace(1) %at\n"
    "  ret void\n"
    "}\n";

static void check(wavekiln_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", wavekiln_error_text(error));
  wavekiln_error_free(error);
  exit(1);
}

int main(void) {
  const char* options[] = {"target=gfx942", NULL};
  wavekiln_output* code;
  wavekiln_device* device;
  wavekiln_module* module;
  wavekiln_kernel* kernel;
  wavekiln_buffer* buffer;
  int values[4];
  check(wavekiln_compile("fill.ll", source, strlen(source), options, &code));
  check(wavekiln_device_open("emu:gfx942", &device));
  check(wavekiln_module_load(device, wavekiln_output_data(code), wavekiln_output_size(code),
                             &module));
  check(wavekiln_kernel_find(module, "fill", &kernel));
  check(wavekiln_buffer_create(device, sizeof values, &buffer));

  const uint32_t grid[] = {1, 1, 1}, block[] = {4, 1, 1};
  const void* out = wavekiln_buffer_address(buffer);
  const int first = 7;
  const void* arguments[] = {&out, &first};
  const size_t sizes[] = {sizeof out, sizeof first};
  check(wavekiln_kernel_launch(kernel, grid, block, 0, arguments, sizes, 2));
  check(wavekiln_buffer_read(buffer, values, sizeof values));
  printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);

  wavekiln_buffer_free(buffer);
  wavekiln_kernel_free(kernel);
  wavekiln_module_free(module);
  wavekiln_device_free(device);
  wavekiln_output_free(code);
  return 0;
}
