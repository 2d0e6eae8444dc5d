#pragma once

// Input decides how deep parsers and pipelines recurse, and an embedder decides how large the calling thread's stack
// is. These checks throw Overflow where going deeper could crash. They cost no system call after a thread's first, and
// pass on a stack that is not the thread's own, such as a fiber's.
namespace sheaf::query {

// Call these at each level of a recursive parser, or of another walk that has large frames.
void check_stack_for_parsing();
bool has_stack_for_parsing();

// Call these in a stage that is about to read from others. They leave room for a few more stages, and for the deepest
// expression, filter or document that those may meet.
void check_stack_for_stages();
bool has_stack_for_stages();

}  // namespace sheaf::query
