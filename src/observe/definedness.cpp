#include "observe/definedness.h"

#include "observe/group.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

Rule rule_for(Origin::Kind kind) {
  switch (kind) {
    case Origin::Kind::in_register: return Rule::uninitialised_register;
    case Origin::Kind::in_lds: return Rule::uninitialised_lds;
    case Origin::Kind::in_scratch:
    case Origin::Kind::in_memory: return Rule::uninitialised_memory;
    case Origin::Kind::beyond_arguments: return Rule::argument_overrun;
    default: return Rule::out_of_bounds;
  }
}

Problem problem_at(const Origin& origin, const Launch& launch) {
  const std::string read = cat("read ", count_of(origin.bytes, "byte"));
  switch (origin.kind) {
    case Origin::Kind::in_register:
      return {cat("read ", origin.site->name_of(origin.where), ", which it had not written"),
              "write the register first, in every lane and on every path, or have the descriptor "
              "ask for its value"};
    case Origin::Kind::in_lds:
      return {cat(read, " at LDS offset ", origin.where, ", where nothing had been written"),
              "write the shared memory first, with a barrier before other waves read it"};
    case Origin::Kind::in_scratch:
      return {cat(read, " at private offset ", origin.where, ", where nothing had been written"),
              "give the local variable or array a first value"};
    case Origin::Kind::in_memory:
      return {cat(read, " of device memory that nothing had written"),
              "fill the buffer or copy to it before the launch", origin.where};
    case Origin::Kind::beyond_lds: return beyond_lds(launch, read, origin.where);
    case Origin::Kind::beyond_arguments:
      return {
          cat(read, " at offset ", origin.where, " of its arguments, which have ",
              count_of(launch.kernel().metadata.kernarg_bytes, "byte")),
          "list the argument in .args, and raise .kernarg_segment_size and .amdhsa_kernarg_size"};
    default:
      return {cat(read, " past the end of an allocation"),
              "check the index, and the size of the buffer", origin.where};
  }
}

}  // namespace

void Definedness::start(const Wave& wave, const Launch& launch) {
  launched_lanes_ = wave.exec();
  tainted.words.fill(~u64{0});
  untouched_ = tainted;
  has_origin_ = {};
  const KernelDescriptor& descriptor = launch.kernel().descriptor;
  tainted.words[0] <<= descriptor.given_sgprs(*wave.shared.processor);
  tainted.words[reg::first_vgpr / 64] <<= descriptor.given_vgprs(*wave.shared.processor);
  // The trap handler's registers, and EXEC.
  tainted.words[1] &= RegisterSet::bit(reg::first_ttmp) - 1;
  tainted.add(reg::m0);
}

Origin origin_of(const Wave& wave, const Site& site, unsigned number, unsigned lane) {
  if (const Origin* known = wave.observed->registers.origin(number)) return *known;
  return {&site, number, Origin::Kind::in_register, 0, wave.number, static_cast<u8>(lane), false};
}

void report_use(const Wave& wave, const Site& site, unsigned lane, const Origin& origin,
                std::string_view use) {
  const Group& group = *wave.observed->group;
  group.report(rule_for(origin.kind), {origin.site, origin.wave, origin.lane}, [&] {
    Problem problem = problem_at(origin, group.launch);
    problem.other_role = cat("the value is ", use);
    problem.other = {&site, wave.number, lane};
    return problem;
  });
}

}  // namespace wavekiln::observe
