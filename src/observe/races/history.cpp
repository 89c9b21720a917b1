#include "observe/races/history.h"

#include "support/try.h"

namespace wavekiln::observe {

void History::add(const User& user, u64 oldest_serial) {
  const std::scoped_lock lock(mutex_);
  const bool is_launch = user.first == user.end;
  if (is_launch && std::ranges::count(users_, user.work, &User::work) != 0) return;
  // The serial of a much older stamp could be taken for a new one.
  if (const u64 era = user.work->first_serial >> 30; era > std::exchange(era_, era))
    lines_.discard();
  while (!users_.empty() && users_.front().work->first_serial < oldest_serial) users_.pop_front();
  if (user.writes) note_writer(*user.work);
  users_.push_back(user);
  ++user_count;
}

std::vector<History::User> History::users_beside(const Work& work) const {
  const std::scoped_lock lock(mutex_);
  std::vector<User> beside;
  std::ranges::copy_if(users_, std::back_inserter(beside), [&](const User& user) {
    return user.work->first_serial >= work.floor && !are_ordered(work, *user.work);
  });
  return beside;
}

Result<Histories::Found> Histories::at(u64 address) {
  const auto memory = AddressSpace::of_process().find(
      address, [&](const emu::Allocation& it) { return address - it.base < it.size; });
  if (!memory) return Found{{address / page_bytes * page_bytes, page_bytes}};
  if (address - memory->base < memory->read_only_bytes)
    return Found{{memory->base, memory->read_only_bytes}};
  const Region region{memory->base + memory->read_only_bytes,
                      memory->size - memory->read_only_bytes};
  const auto buffer = std::static_pointer_cast<Allocation>(memory->observer_record);
  if (!buffer && memory->owner != Owner::module) return Found{region};

  const std::scoped_lock lock(mutex_);
  std::shared_ptr<History>& history =
      buffer ? buffer->history : of_modules_[{region.base, region.size}];
  if (!history) {
    Mapping lines =
        TRY(Mapping::create(History::place_of(region.size / Line::size + 2) * sizeof(Line)));
    lines.prefer_huge_pages();
    history = std::make_shared<History>(region.base, region.size, std::move(lines));
    history->is_shared_with_host = buffer && buffer->kind != Allocation::Kind::device;
  }
  return Found{region, history};
}

}  // namespace wavekiln::observe
