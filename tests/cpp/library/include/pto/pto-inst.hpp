// A tiny library that is laid out like pto-isa, and needs the same extensions of the compiler.
#pragma once

#define AICORE [aicore]

#ifdef __CCE_AICORE__
#include "pto/rows.hpp"
#endif
