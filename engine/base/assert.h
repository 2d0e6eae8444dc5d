#pragma once

// SHEAF_ASSERT states an invariant, which only a mistake in Sheaf can break. Bad input and a failing disk throw
// instead. It is checked in builds with the CMake option SHEAF_ASSERTIONS, and otherwise compiled but never evaluated.
#ifdef SHEAF_ASSERTIONS
#define SHEAF_ASSERT(condition) ((condition) ? void() : ::sheaf::fail_assertion(#condition, __FILE__, __LINE__))
#else
#define SHEAF_ASSERT(condition) (true ? void() : void(condition))
#endif

namespace sheaf {

[[noreturn]] void fail_assertion(const char* condition, const char* file, int line);

}  // namespace sheaf
