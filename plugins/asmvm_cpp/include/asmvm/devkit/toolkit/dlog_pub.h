// The constants of the toolkit's log, to which asc-devkit's tiling functions report.
#pragma once

enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR };
enum { ASCENDCKERNEL, DEBUG_LOG_MASK = 0x10000 };
