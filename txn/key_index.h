#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace sheaf::txn {

// A hash table whose nodes each stand in a queue, for the key table's eviction. Not thread-safe.
//
// Abseil's tables are left corrupt when an allocation fails, and the standard one costs a lookup several cache misses.
// Here a slot holds its key's hash and a node its bytes, so a lookup visits no other node. Only add() and make_room()
// allocate, and they change nothing if they throw.
template <class Value>
class KeyIndex {
 public:
  class Node {
   public:
    std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size_}; }

    Value value;

   private:
    friend class KeyIndex;

    Node(std::size_t hash, std::size_t key_size) : hash_(hash), key_size_(key_size) {}

    Node* next_in_queue_ = nullptr;
    std::size_t hash_;
    std::size_t key_size_;
  };

  // First in, first out. It does not own its nodes.
  class Queue {
   public:
    std::size_t size() const { return size_; }

    void push(Node& node) {
      node.next_in_queue_ = nullptr;
      (size_++ == 0 ? front_ : back_->next_in_queue_) = &node;
      back_ = &node;
    }

    Node& pop() {
      --size_;
      __builtin_prefetch(front_->next_in_queue_);
      return *std::exchange(front_, front_->next_in_queue_);
    }

   private:
    Node* front_ = nullptr;
    Node* back_ = nullptr;
    std::size_t size_ = 0;
  };

  KeyIndex() = default;
  KeyIndex(const KeyIndex&) = delete;
  KeyIndex& operator=(const KeyIndex&) = delete;
  ~KeyIndex() {
    for (const Slot& slot : slots_) {
      if (slot.node != nullptr) destroy(slot.node);
    }
  }

  Node* find(std::string_view key, std::size_t hash) const {
    if (slots_.empty()) return nullptr;
    for (std::size_t at = wrap(hash);; at = wrap(at + 1)) {
      const Slot& slot = slots_[at];
      if (slot.node == nullptr || (slot.hash == hash && slot.node->key() == key)) return slot.node;
    }
  }

  // Adds a key, which must not be in the table yet.
  Node& add(std::string_view key, std::size_t hash) {
    make_room();
    Node* const node = new (::operator new(sizeof(Node) + key.size())) Node(hash, key.size());
    key.copy(reinterpret_cast<char*>(node + 1), key.size());
    place({hash, node});
    ++size_;
    return *node;
  }

  // The node stands in no queue.
  void erase(Node& node) {
    unlink(&node);
    destroy(&node);
  }

  // Takes a node over from another table. make_room() must come first.
  void adopt(Node& node, KeyIndex& from) noexcept {
    from.unlink(&node);
    place({node.hash_, &node});
    ++size_;
  }

  void make_room() {
    if (4 * size_ >= 3 * slots_.size()) grow();
  }

 private:
  struct Slot {
    std::size_t hash = 0;
    Node* node = nullptr;
  };

  static constexpr std::size_t first_slot_count = 16;

  static void destroy(Node* node) {
    std::destroy_at(node);
    ::operator delete(node);
  }

  std::size_t wrap(std::size_t position) const { return position & (slots_.size() - 1); }

  void place(Slot slot) {
    std::size_t at = wrap(slot.hash);
    while (slots_[at].node != nullptr) at = wrap(at + 1);
    slots_[at] = slot;
  }

  // The slots that follow move back as far as their hashes allow, so no search ends at the hole.
  void unlink(Node* node) {
    std::size_t hole = wrap(node->hash_);
    while (slots_[hole].node != node) hole = wrap(hole + 1);
    for (std::size_t at = wrap(hole + 1); slots_[at].node != nullptr; at = wrap(at + 1)) {
      if (wrap(at - slots_[at].hash) >= wrap(at - hole)) slots_[std::exchange(hole, at)] = slots_[at];
    }
    slots_[hole] = {};
    --size_;
  }

  void grow() {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(std::max(first_slot_count, 2 * slots_.size())))) {
      if (slot.node != nullptr) place(slot);
    }
  }

  std::vector<Slot> slots_;  // Their number is a power of two, and a quarter of them are free.
  std::size_t size_ = 0;
};

}  // namespace sheaf::txn
