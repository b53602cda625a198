// The library's run-time assertions, which only a build with _DEBUG checks.
#pragma once

#include <asmvm/builtins.h>

#define DEBUG_CHECK(condition, message) asmvm_assert(static_cast<bool>(condition), message)
#ifdef _DEBUG
#define PTO_ASSERT(condition, message) DEBUG_CHECK(condition, message)
#else
#define PTO_ASSERT(condition, message) ((void)0)
#endif
