#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace sheaf::txn {

// A hash table whose nodes also stand in one queue, for the key table's eviction. Not thread-safe.
//
// Abseil's tables are left corrupt when an allocation fails, and the standard one costs a lookup two more cache misses.
// Here a node holds its key's bytes, only add() allocates, and it changes nothing if it throws.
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
    Node* next_in_bucket_ = nullptr;
    std::size_t hash_;
    std::size_t key_size_;
  };

  KeyIndex() = default;
  KeyIndex(const KeyIndex&) = delete;
  KeyIndex& operator=(const KeyIndex&) = delete;
  ~KeyIndex() {
    while (front_ != nullptr) destroy(pop_front());
  }

  Node* find(std::string_view key, std::size_t hash) const {
    Node* node = buckets_.empty() ? nullptr : buckets_[hash & (buckets_.size() - 1)];
    while (node != nullptr && (node->hash_ != hash || node->key() != key)) node = node->next_in_bucket_;
    return node;
  }

  // Adds a key, which must not be in the table yet. Its node joins the back of the queue.
  Node& add(std::string_view key, std::size_t hash) {
    if (size_ == buckets_.size()) grow();
    Node* const node = new (::operator new(sizeof(Node) + key.size())) Node(hash, key.size());
    key.copy(reinterpret_cast<char*>(node + 1), key.size());
    link(node);
    push_back(node);
    ++size_;
    return *node;
  }

  Node* front() const { return front_; }  // Returns null if the table is empty.
  void move_front_to_back() { push_back(pop_front()); }

  void erase_front() {
    Node* const node = pop_front();
    Node** link = &bucket_of(*node);
    while (*link != node) link = &(*link)->next_in_bucket_;
    *link = node->next_in_bucket_;
    --size_;
    destroy(node);
  }

 private:
  static constexpr std::size_t first_bucket_count = 16;

  static void destroy(Node* node) {
    std::destroy_at(node);
    ::operator delete(node);
  }

  Node*& bucket_of(const Node& node) { return buckets_[node.hash_ & (buckets_.size() - 1)]; }
  void link(Node* node) { node->next_in_bucket_ = std::exchange(bucket_of(*node), node); }

  void grow() {
    buckets_ = std::vector<Node*>(std::max(first_bucket_count, 2 * size_));
    for (Node* node = front_; node != nullptr; node = node->next_in_queue_) link(node);
  }

  void push_back(Node* node) {
    node->next_in_queue_ = nullptr;
    (front_ == nullptr ? front_ : back_->next_in_queue_) = node;
    back_ = node;
  }

  Node* pop_front() { return std::exchange(front_, front_->next_in_queue_); }

  std::vector<Node*> buckets_;  // The number of buckets is a power of two, and at least size_.
  std::size_t size_ = 0;
  Node* front_ = nullptr;
  Node* back_ = nullptr;
};

}  // namespace sheaf::txn
