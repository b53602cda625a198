#pragma once

#include <pto/pto-inst.hpp>
#include <asmvm/pto/registers.hpp>
