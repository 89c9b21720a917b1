// hiprtc has these built in. They come before the macro, which would hide most of them.
#include <hip/hip_runtime.h>
// The order matters.
#include <hip/hip_fp16.h>
#define __HIPCC_RTC__ 1  // NOLINT(bugprone-reserved-identifier)
