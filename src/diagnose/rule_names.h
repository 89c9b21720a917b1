#pragma once

#include <string_view>

namespace wavekiln {

// Of `check`, in the order of docs/checking.md and docs/static-analysis.md.
inline constexpr std::string_view static_rule_names[] = {"not-a-code-object",
                                                         "not-linked",
                                                         "target-mismatch",
                                                         "feature-mismatch",
                                                         "bundle-label-mismatch",
                                                         "version-mismatch",
                                                         "undefined-symbol",
                                                         "descriptor-missing",
                                                         "kernel-not-exported",
                                                         "bad-metadata",
                                                         "bad-relocation",
                                                         "kernel-not-found",
                                                         "variable-not-found",
                                                         "not-a-kernel",
                                                         "metadata-missing",
                                                         "bad-descriptor",
                                                         "misaligned-entry",
                                                         "stray-entry",
                                                         "descriptor-mismatch",
                                                         "wave-size",
                                                         "resource-limit",
                                                         "missing-wait",
                                                         "hazard",
                                                         "register-overflow",
                                                         "argument-overrun",
                                                         "missing-id",
                                                         "scratch-overflow",
                                                         "bad-branch",
                                                         "missing-endpgm",
                                                         "illegal-instruction",
                                                         "not-analysed"};

}  // namespace wavekiln
