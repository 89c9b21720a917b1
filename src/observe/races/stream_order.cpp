#include "observe/races/stream_order.h"

#include <algorithm>

namespace wavekiln::observe {
namespace {

constexpr std::size_t remembered_works = 512;

}  // namespace

bool are_ordered(const Work& one, const Work& other) {
  return one.ticket.stream == other.ticket.stream || one.after.knows(other.ticket) ||
         other.after.knows(one.ticket) || one.has_listened || other.has_listened;
}

void StreamOrder::join(Clock& clock, const Clock& more) const {
  for (const auto [stream, number] : more.last)
    clock.last[stream] = std::max(clock.last[stream], number);
  std::erase_if(clock.last, [&](const auto& entry) { return !streams_.contains(entry.first); });
}

unsigned StreamOrder::add_stream() {
  const std::scoped_lock lock(mutex_);
  return streams_.try_emplace(stream_count_++).first->first;
}

void StreamOrder::remove_stream(unsigned stream) {
  const std::scoped_lock lock(mutex_);
  add_to_host(streams_[stream].clock);
  streams_.erase(stream);
  for (const std::shared_ptr<Work>& work : works_) {
    if (work->ticket.stream == stream) work->has_listened = true;
  }
}

Submission StreamOrder::submit(unsigned stream, CallSite made_at) {
  const std::scoped_lock lock(mutex_);
  return {{stream, ++streams_[stream].last_queued}, host_, made_at};
}

void StreamOrder::add_to_host(const Clock& clock) {
  const auto grown = std::make_shared<Clock>(*host_);
  join(*grown, clock);
  host_ = grown;
  on_host_learns_(*host_);
}

void StreamOrder::tell_host(const Clock& clock) {
  const std::scoped_lock lock(mutex_);
  add_to_host(clock);
}

void StreamOrder::tell_host_of(unsigned stream) {
  const std::scoped_lock lock(mutex_);
  add_to_host(streams_[stream].clock);
}

void StreamOrder::tell_host_of_all() {
  const std::scoped_lock lock(mutex_);
  Clock all;
  for (const auto& [number, stream] : streams_) join(all, stream.clock);
  add_to_host(all);
}

void StreamOrder::begin(const Submission& submission) {
  const std::scoped_lock lock(mutex_);
  Stream& stream = streams_[submission.ticket.stream];
  join(stream.clock, *submission.known_to_host);
  stream.last_begun = std::max(stream.last_begun, submission.ticket.number);
}

std::shared_ptr<Work> StreamOrder::begin_work(const Submission& submission,
                                              std::shared_ptr<Work> work) {
  const std::scoped_lock lock(mutex_);
  work->ticket = submission.ticket;
  work->queued_at = submission.made_at;
  work->after = streams_[submission.ticket.stream].clock;
  work->first_serial = std::exchange(next_serial_, next_serial_ + work->serial_count);
  if (works_.size() == remembered_works) works_.pop_front();
  const auto beside = std::ranges::find_if(
      works_, [&](const std::shared_ptr<Work>& other) { return !are_ordered(*work, *other); });
  work->floor = (beside != works_.end() ? *beside : work)->first_serial;
  return works_.emplace_back(std::move(work));
}

void StreamOrder::learn(unsigned stream, const Clock& clock) {
  const std::scoped_lock lock(mutex_);
  join(streams_[stream].clock, clock);
}

void StreamOrder::learn_everything(unsigned stream) {
  const std::scoped_lock lock(mutex_);
  Clock& clock = streams_[stream].clock;
  for (const auto& [number, other] : streams_)
    clock.last[number] = std::max(clock.last[number], other.last_begun);
}

Clock StreamOrder::end(const Submission& submission) {
  const std::scoped_lock lock(mutex_);
  const auto [stream, number] = submission.ticket;
  Clock& clock = streams_[stream].clock;
  clock.last[stream] = std::max(clock.last[stream], number);
  return clock;
}

std::shared_ptr<Work> StreamOrder::find(u64 serial) const {
  const std::scoped_lock lock(mutex_);
  const auto next = std::ranges::upper_bound(works_, serial, {}, &Work::first_serial);
  return next != works_.begin() && next[-1]->has(serial) ? next[-1] : nullptr;
}

u64 StreamOrder::oldest_serial() const {
  const std::scoped_lock lock(mutex_);
  return works_.empty() ? 0 : works_.front()->first_serial;
}

}  // namespace wavekiln::observe
