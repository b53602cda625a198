// The calls that asmvm's front end lowers. Everything else in these headers is plain C++ over them.
//
// An instruction is a row of calls in one basic block: asmvm_begin, one for each operand in the order of
// the assembly, and asmvm_end. Work out every value before asmvm_begin, so that no branch falls within a row.
// Each `const char*`, and each number marked "constant", must be known once the entry is optimised.
#pragma once

#define ASMVM_BUILTIN extern "C" __attribute__((nomerge, nothrow, leaf, convergent))
#define ASMVM_INLINE inline __attribute__((always_inline))

ASMVM_BUILTIN void asmvm_begin(const char* mnemonic);
ASMVM_BUILTIN void asmvm_end();
// Ends a row whose first operand is left out: a register of this integer type, whose value is returned.
ASMVM_BUILTIN long long asmvm_end_with_result(const char* type);
// The same for a register of "f32".
ASMVM_BUILTIN float asmvm_end_with_float(const char* type);

// The next operand is written `name=...`.
ASMVM_BUILTIN void asmvm_option(const char* name);
ASMVM_BUILTIN void asmvm_integer(long long value);
// A list of the first `length` of them, which is constant.
ASMVM_BUILTIN void asmvm_integers(long long length, long long, long long, long long, long long, long long);
ASMVM_BUILTIN void asmvm_real(double value);
// A keyword, or a pipe.
ASMVM_BUILTIN void asmvm_word(const char* word);

// Gives a tile its identity, and the name of the variable that is being constructed.
ASMVM_BUILTIN long long asmvm_new_tile();
// The same for a library's tensor, of which only the name matters: any tensor may take over another's bytes.
ASMVM_BUILTIN long long asmvm_new_name();
// Makes `alias` a tile that shares the bytes of `parent` on purpose.
ASMVM_BUILTIN void asmvm_alias(long long alias, long long parent);
// A tile's valid region. `options` is the rest of its declaration, such as "layout=col, pad=zero, dynamic".
// The shape is constant. A negative address means that it has none yet.
ASMVM_BUILTIN void asmvm_tile(long long identity, const char* space, const char* type, long long rows, long long columns,
                              const char* options, long long address, long long valid_rows, long long valid_columns);
// Narrows the tile just given to a window.
ASMVM_BUILTIN void asmvm_window(long long row, long long column, long long rows, long long columns);

// A view of global memory, outermost dimension first, in elements. Leading extents that are a constant 1 are dropped,
// down to two dimensions.
ASMVM_BUILTIN void asmvm_tensor(const volatile void* start, const char* type, long long n0, long long n1, long long n2,
                                long long n3, long long n4, long long s0, long long s1, long long s2, long long s3,
                                long long s4);
// An address in global or on-chip memory: one element, or where an instruction starts.
ASMVM_BUILTIN void asmvm_element(const volatile void* address, const char* type);
// Consecutive elements that an intrinsic writes or reads through a pointer into the memory `space`, which may be "gm",
// or "" for any. With a constant `count` of -1, the other operands say how much is covered.
ASMVM_BUILTIN void asmvm_destination(const volatile void* start, const char* space, const char* type, long long count);
ASMVM_BUILTIN void asmvm_source(const volatile void* start, const char* space, const char* type, long long count);

// Around a vector function. Only the outermost pair counts.
ASMVM_BUILTIN void asmvm_begin_function();
ASMVM_BUILTIN void asmvm_end_function();
// Waits for every pipe, unless it stands in a vector function.
ASMVM_BUILTIN void asmvm_drain();
// Gives a register of a vector function its identity, and the name of the variable that is being constructed.
ASMVM_BUILTIN long long asmvm_new_register();
// Such a register as an operand, read as this type. A mask's may be empty if the instruction does not ask for it.
ASMVM_BUILTIN void asmvm_vector(long long identity, const char* type);
// Narrows it, for PRINT.
ASMVM_BUILTIN void asmvm_lanes(long long first, long long count);
ASMVM_BUILTIN void asmvm_mask(long long identity, const char* type);
// The number of an unaligned store's stream. `is_flush` is constant.
ASMVM_BUILTIN void asmvm_stream(long long identity, long long is_flush);
// A scalar register that holds the value, for an instruction that changes its operand.
ASMVM_BUILTIN void asmvm_counter(long long value);
// Stands outside any row. A temporary that has just been made is made in `to` instead.
ASMVM_BUILTIN void asmvm_move_mask(long long to, long long from);
// A scalar register of the core, by name. It starts at 0.
ASMVM_BUILTIN void asmvm_keep(const char* name, long long value);
ASMVM_BUILTIN long long asmvm_recall(const char* name);

// A pointer into an on-chip memory, for raw accesses. Casting an integer to a pointer means UB too.
ASMVM_BUILTIN void* asmvm_on_chip(const char* space, long long address, long long identity);
// The same for the start of a tensor, which gets the name of the variable that it is assigned to.
ASMVM_BUILTIN void* asmvm_new_tensor(const char* space, const char* type, long long address, long long elements);
// The `Hardware` that data flow finds such a pointer to lead into, or -1. It is a constant before the lowering starts.
extern "C" __attribute__((const, nothrow)) int asmvm_memory_of(const volatile void* start);
// Ends a row whose first operand is left out: such a tensor, which the instruction places.
ASMVM_BUILTIN void* asmvm_end_with_tensor(const char* space, const char* type);
// Declares a queue within the core, and gives its number. The pipes may be empty, and the depth is constant. The last
// arguments are the address of the first buffer, or of each.
ASMVM_BUILTIN long long asmvm_new_queue(const char* space, const char* from, const char* to, long long depth, long long bytes,
                                        long long slots, long long buffer_id, long long pool, ...);
// BLOCK_IDX, BLOCK_NUM, SUBBLOCK_IDX or SUBBLOCK_NUM.
ASMVM_BUILTIN __attribute__((const)) long long asmvm_core_value(const char* name);
// Within a kernel's own body, how many cores of each kind a block has. Both are constant. The optimiser drops the call.
extern "C" __attribute__((const, nothrow)) int asmvm_cores(int cubes, int vectors);
// Whether the 16-bit float results of later instructions saturate.
ASMVM_BUILTIN void asmvm_saturate(bool on);
ASMVM_BUILTIN void asmvm_assert(bool holds, const char* reason);
// If it does not hold, the run warns and goes on.
ASMVM_BUILTIN void asmvm_debug_assert(bool holds, const char* reason);
// An error at this line, if the entry reaches it.
ASMVM_BUILTIN void asmvm_not_modelled(const char* what);
// Stands before the call of a kernel in a host function, for `kernel<<<blocks, ...>>>`.
ASMVM_BUILTIN void asmvm_launch(long long blocks);
