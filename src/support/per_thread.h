#pragma once

#include <pthread.h>

namespace wavekiln {

// This thread's own T. A thread_local would be destroyed as exit begins, before the destructors and
// exit handlers from which programs still call us.
template <class T>
T& per_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* value) { delete static_cast<T*>(value); });
    return created;
  }();
  auto* value = static_cast<T*>(pthread_getspecific(key));
  if (value == nullptr) pthread_setspecific(key, value = new T());
  return *value;
}

}  // namespace wavekiln
