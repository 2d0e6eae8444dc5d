#pragma once

#include <cstddef>
#include <functional>

namespace sheaf {

// Into how many parts to cut `items` of work, so that each has at least `least_items` and a core of its own.
std::size_t count_parts_for(std::size_t items, std::size_t least_items);

// Runs work(0) on this thread and the other parts on threads of their own, and waits for them all. If any throw, it
// throws what the first part among them did, as running them in turn would have.
void run_in_parallel(std::size_t parts, const std::function<void(std::size_t part)>& work);

}  // namespace sheaf
