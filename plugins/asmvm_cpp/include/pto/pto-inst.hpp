// The PTO tile library, as asmvm models it.
#pragma once

#include <asmvm/operands.h>
#include <pto/common/kernel_meta.hpp>

#include <asmvm/pto/placement.hpp>
#include <asmvm/pto/transfer.hpp>
#include <asmvm/pto/vectors.hpp>
#include <asmvm/pto/cube.hpp>
#include <asmvm/pto/microscaling.hpp>
#include <asmvm/pto/convolution.hpp>
#include <asmvm/pto/pipes.hpp>
#include <asmvm/pto/manual_pipe.hpp>
#include <asmvm/pto/irregular.hpp>
#include <asmvm/pto/collectives.hpp>
#include <asmvm/pto/prefetch.hpp>
