#pragma once

#include <mutex>

// The standard mutex and lock, with the annotations that let Clang check who holds what. tools/lint runs that analysis.
#ifdef __clang__
#define SHEAF_LOCK_ANNOTATION(annotation) __attribute__((annotation))
#else
#define SHEAF_LOCK_ANNOTATION(annotation)
#endif

// On a member: it is only touched with the mutex held.
#define SHEAF_GUARDED_BY(mutex) SHEAF_LOCK_ANNOTATION(guarded_by(mutex))
// On a function or lambda: its caller holds the mutex.
#define SHEAF_REQUIRES(mutex) SHEAF_LOCK_ANNOTATION(requires_capability(mutex))

namespace sheaf {

class SHEAF_LOCK_ANNOTATION(capability("mutex")) Mutex : public std::mutex {
 public:
  // For a function whose caller holds the mutex, where its declaration cannot say so.
  void assume_held() const SHEAF_LOCK_ANNOTATION(assert_capability(this)) {}
};

class SHEAF_LOCK_ANNOTATION(scoped_lockable) Lock : public std::unique_lock<std::mutex> {
 public:
  explicit Lock(Mutex& mutex) SHEAF_LOCK_ANNOTATION(acquire_capability(mutex)) : unique_lock(mutex) {}
  // For a mutex that the caller has just locked by other means.
  Lock(Mutex& mutex, std::adopt_lock_t adopt) SHEAF_LOCK_ANNOTATION(acquire_capability(mutex))
      : unique_lock(mutex, adopt) {}
  ~Lock() SHEAF_LOCK_ANNOTATION(release_capability()) = default;

  void lock() SHEAF_LOCK_ANNOTATION(acquire_capability()) { unique_lock::lock(); }
  void unlock() SHEAF_LOCK_ANNOTATION(release_capability()) { unique_lock::unlock(); }
};

}  // namespace sheaf
