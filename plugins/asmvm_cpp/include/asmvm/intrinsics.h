// The built-in functions of the vendor's compiler. Each unpacks its arguments into one instruction on flat addresses.
#pragma once

#include <asmvm/core.h>
#include <asmvm/cross_core.h>
#include <asmvm/intrinsics/atomics.h>
#include <asmvm/intrinsics/control.h>
#include <asmvm/intrinsics/copies.h>
#include <asmvm/intrinsics/cube_loads.h>
#include <asmvm/intrinsics/fixpipe.h>
#include <asmvm/intrinsics/mad.h>
#include <asmvm/intrinsics/scalars.h>
#include <asmvm/intrinsics/vector.h>
