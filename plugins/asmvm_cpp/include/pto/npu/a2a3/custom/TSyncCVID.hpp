#pragma once

#include <asmvm/pto/custom_sync.hpp>
