#include "observe/races/race_check.h"

#include "diagnose/finding.h"
#include "emu/loader/code_map.h"
#include "observe/races/host_guard.h"
#include "support/text.h"

namespace wavekiln::observe {
namespace {

std::string place_after(std::string_view words, const CallSite& site) {
  const std::string place = site.to_string();
  return place.empty() ? "" : cat(words, place);
}

Finding finding_of(Rule rule, std::string message, std::string_view fix, std::string detail) {
  return {{Status::kernel_fault, name_of(rule), std::move(message), std::string(fix),
           std::move(detail)}};
}

Finding race_between(const History::User& user, const Work& other, bool other_writes) {
  return finding_of(
      Rule::stream_race,
      cat("a ", user.work->kind, user.writes ? " wrote" : " read", " memory that a ", other.kind,
          " on another stream ", other_writes ? "wrote" : "read", ", and nothing orders the two"),
      order_the_streams,
      cat("by ", to_string(*user.work), "\nthe other access is by ", to_string(other)));
}

}  // namespace

u16 AccessSites::number_of(u32 address, const CodeMap& map) {
  const std::scoped_lock lock(mutex);
  code = &map;
  return numbers.try_emplace(address, std::min<u64>(numbers.size(), Stamp::unknown_site))
      .first->second;
}

std::optional<Witness> witness_of(Stamp stamp, const Work& work) {
  const std::shared_ptr<const AccessSites> sites = work.sites.lock();
  if (!sites) return std::nullopt;
  const u64 wave = stamp.serial(work.first_serial) - work.first_serial;
  const u64 group = wave / work.waves_per_group;
  const auto [x, y, z] = work.grid;
  Witness witness{.kernel = sites->kernel,
                  .instruction = quote(sites->kernel),
                  .workgroup = {static_cast<u32>(group % x), static_cast<u32>(group / x % y),
                                static_cast<u32>(group / x / y)},
                  .wave = static_cast<unsigned>(wave % work.waves_per_group)};
  const std::scoped_lock lock(sites->mutex);
  for (const auto [address, number] : sites->numbers) {
    if (number != stamp.site() || number == Stamp::unknown_site) continue;
    witness.instruction = sites->code->describe(address);
    witness.location = sites->code->source_of(address);
  }
  return witness;
}

std::string to_string(const Work& work) {
  return cat("the ", work.kind, " on stream ", work.ticket.stream,
             place_after(", queued at ", work.queued_at));
}

RaceCheck::RaceCheck(Findings& findings, const Allocations& allocations)
    : order([this](const Clock& known) { release_copies(known); }),
      findings_(findings),
      allocations_(allocations) {}

void RaceCheck::guard_against_host() {
  host_guard::start(std::bind_front(&RaceCheck::note_touch, this));
}

void RaceCheck::report(Finding finding, u64 address) {
  if (const Allocations::Pointer allocation = allocations_.around(address)) {
    AllocationFacts& facts = finding.allocation.emplace(facts_of(*allocation));
    const i64 offset = facts.offset.emplace(address - allocation->base);
    add_detail(finding.diagnostic, cat("at offset ", offset, " of ", to_string(facts)));
  }
  findings_.add(std::move(finding));
}

Histories::Found RaceCheck::history_at(u64 address) {
  Result<Histories::Found> found = histories_.at(address);
  if (found) return std::move(found).value();
  findings_.add({{Status::kernel_fault, "unwatched", "there was no memory to look for races",
                  "check a smaller problem"}});
  return {{address / page_bytes * page_bytes, page_bytes}};
}

void RaceCheck::keep_from_host(const Allocation& allocation) {
  // Each takes one more of the mappings that Linux allows a process.
  constexpr std::size_t most_hidden = 8192;
  if (AddressSpace::of_process().allocation_count() <= most_hidden)
    host_guard::hide(allocation.base, align_up(allocation.size, page_bytes));
}

void RaceCheck::share_with_host(u64 address) {
  const auto [region, history] = history_at(address);
  if (history && !history->is_shared_with_host.exchange(true) && allocations_.around(address))
    host_guard::reveal(region.base, region.size);
}

void RaceCheck::expect_copy(const Submission& copy, u64 to, u64 size) {
  const Allocations::Pointer target = allocations_.around(to);
  if (!target || target->kind != Allocation::Kind::host || !target->holds(to, size)) return;
  // The host may use the rest of a page that the copy fills only in part.
  const u64 first = align_up(to, page_bytes);
  const u64 end = to + size == target->base + target->size ? align_up(to + size, page_bytes)
                                                           : (to + size) / page_bytes * page_bytes;
  if (first >= end) return;
  const std::scoped_lock lock(mutex_);
  host_guard::hide(first, end - first);
  awaited_.push_back({copy, {first, end - first}});
}

void RaceCheck::release_copies(const Clock& known) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(awaited_, [&](const AwaitedCopy& awaited) {
    if (!known.knows(awaited.copy.ticket)) return false;
    host_guard::reveal(awaited.pages.base, awaited.pages.size);
    return true;
  });
}

void RaceCheck::note_touch(u64 address, bool is_write, CallSite by) {
  const std::string did = cat("the host ", is_write ? "wrote" : "read");
  const std::string where = place_after("at ", by);
  std::optional<Finding> finding;
  Region pages{address / page_bytes * page_bytes, page_bytes};
  if (const Allocations::Pointer allocation = allocations_.around(address);
      allocation && allocation->kind == Allocation::Kind::device) {
    pages = {allocation->base, align_up(allocation->size, page_bytes)};
    // What it writes there is reported once, and not again as garbage.
    allocation->written_prefix = allocation->size;
    finding = finding_of(Rule::host_access, did + " device memory directly",
                         "copy it with hipMemcpy, or allocate it with hipMallocManaged", where);
  }
  std::unique_lock lock(mutex_);
  for (const auto& [copy, hidden] : awaited_) {
    if (!hidden.holds(address, 1)) continue;
    pages = hidden;
    finding = finding_of(Rule::host_race, did + " memory before it had waited for the copy into it",
                         "synchronise with the stream, or with an event, first", where);
    add_detail(finding->diagnostic, cat("the copy is on stream ", copy.ticket.stream,
                                        place_after(", queued at ", copy.made_at)));
  }
  lock.unlock();
  host_guard::reveal(pages.base, pages.size);
  if (finding && by.is_known()) report(std::move(*finding), address);
}

void RaceCheck::begin(const Submission& submission) {
  host_guard::admit_this_thread();
  order.begin(submission);
}

void RaceCheck::tell_host_of(Work& work) {
  if (work.has_told_host || work.has_told_host.exchange(true)) return;
  Clock clock = work.after;
  clock.last[work.ticket.stream] = work.ticket.number;
  order.tell_host(clock);
}

void RaceCheck::check_transfer(const Submission& submission, u64 to, u64 from, u64 size) {
  if (size == 0) return;
  const auto work = std::make_shared<Work>();
  work->kind = from != 0 ? "copy" : "fill";
  order.begin_work(submission, work);
  if (from != 0) check_range({work, from, from + size, /*writes=*/false});
  check_range({work, to, to + size, /*writes=*/true});
}

void RaceCheck::check_range(const History::User& user) {
  const std::shared_ptr<History> history = history_at(user.first).history;
  if (!history || !fits(user.first - history->base, user.end - user.first, history->size)) return;
  history->add(user, order.oldest_serial());
  for (const History::User& other : history->users_beside(*user.work)) {
    if (other.first == other.end) {
      check_lines(user, *history, *other.work);
    } else if ((user.writes || other.writes) && user.first < other.end && other.first < user.end) {
      report(race_between(user, *other.work, other.writes), std::max(user.first, other.first));
    }
  }
}

void RaceCheck::check_lines(const History::User& user, const History& history, Work& launch) {
  for (u64 line = user.first / Line::size * Line::size; line < user.end; line += Line::size) {
    for (unsigned index = 0; index < Line::slot_count; ++index) {
      const auto [stamp, bytes] = history.line_at(line).get(index);
      const u64 shared = bytes & bytes_of_line(line, user.first, user.end);
      const bool writes = is_write(stamp.way());
      if (shared == 0 || !(writes || user.writes) || !launch.has(stamp.serial(launch.first_serial)))
        continue;
      if (is_flag_for_host(stamp.way(), user.writes)) {
        if (writes) tell_host_of(launch);
        continue;
      }
      Finding finding = race_between(user, launch, writes);
      finding.other = witness_of(stamp, launch);
      if (finding.other) add_detail(finding.diagnostic, "  at " + to_string(*finding.other));
      return report(std::move(finding), line + std::countr_zero(shared));
    }
  }
}

Result<> RaceCheck::run(const Submission& submission, bool is_followed, const Launch& launch,
                        const std::function<Result<>()>& run_waves) {
  const auto work = std::make_shared<Work>();
  work->kind = "launch";
  work->grid = launch.grid();
  work->waves_per_group = launch.waves_per_group();
  work->serial_count = launch.group_count() * launch.waves_per_group();
  work->has_listened = !is_followed;
  order.begin_work(submission, work);

  std::unique_lock lock(mutex_);
  if (!running_.empty()) is_threaded = true;
  running_[&launch].work = work;
  lock.unlock();
  const Result<> outcome = run_waves();
  lock.lock();
  running_.erase(&launch);
  lock.unlock();
  if (work->has_listened) order.learn_everything(submission.ticket.stream);
  return outcome;
}

RaceCheck::Running* RaceCheck::find(const Launch& launch,
                                    const std::shared_ptr<AccessSites>& sites) {
  host_guard::admit_this_thread();
  const std::scoped_lock lock(mutex_);
  const auto found = running_.find(&launch);
  if (found == running_.end()) return nullptr;
  if (found->second.work->sites.expired()) found->second.work->sites = sites;
  return &found->second;
}

}  // namespace wavekiln::observe
