#include "engine/storage/memory_reserve.h"

#include <sys/mman.h>

#include <atomic>
#include <new>
#include <thread>

namespace sheaf::storage {
namespace {

// Reading the largest document takes it three times: packed, unpacked and copied.
constexpr std::size_t reserve_bytes = std::size_t{64} << 20;

constexpr std::chrono::milliseconds pause(10);
constexpr int max_pauses = 200;

std::atomic<void*> reserve = nullptr;
std::atomic<std::new_handler> hosts_handler = nullptr;
thread_local int depth = 0;
thread_local int pauses = 0;  // Since this thread entered RocksDB.

// operator new tries again whenever this returns.
void on_failed_allocation() {
  if (depth > 0) {
    if (void* const held = reserve.exchange(nullptr)) return void(::munmap(held, reserve_bytes));
    if (++pauses <= max_pauses) return std::this_thread::sleep_for(pause);
  }
  const std::new_handler next = hosts_handler;
  next != nullptr ? next() : throw std::bad_alloc();
}

}  // namespace

void require_memory_reserve() {
  if (reserve.load(std::memory_order_relaxed) != nullptr) return;
  [[maybe_unused]] static const auto previous = hosts_handler = std::set_new_handler(on_failed_allocation);
  void* const taken = ::mmap(nullptr, reserve_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (taken == MAP_FAILED) throw std::bad_alloc();
  if (void* none = nullptr; !reserve.compare_exchange_strong(none, taken)) ::munmap(taken, reserve_bytes);
}

InsideRocksDB::InsideRocksDB() noexcept {
  if (depth++ == 0) pauses = 0;
}

InsideRocksDB::~InsideRocksDB() { --depth; }

}  // namespace sheaf::storage
