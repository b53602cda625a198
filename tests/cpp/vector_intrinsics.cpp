// The kernel of test_cpp_vector_intrinsics.py. Each step writes the next row of `y`, of 256 bytes.
// It needs no header.

constexpr int ROWS = 96;

// Gives the next row, once all earlier work is done.
struct Rows {
    uintptr_t address = 0x1000;

    template <class T = float>
    __ubuf__ T* next(int rows = 1) {
        pipe_barrier(PIPE_ALL);
        address += 256 * rows;
        return (__ubuf__ T*)(address - 256 * rows);
    }
};

#define UNARY 1, 1, 1, 8, 8
#define BINARY 1, 1, 1, 1, 8, 8, 8

AICORE inline void arithmetic(Rows& y, __ubuf__ float* a, __ubuf__ float* b) {
    vadd(y.next(), a, b, BINARY), vsub(y.next(), a, b, BINARY), vmul(y.next(), a, b, BINARY), vdiv(y.next(), a, b, BINARY);
    vmax(y.next(), a, b, BINARY), vmin(y.next(), a, b, BINARY);
    vaddrelu(y.next(), a, b, BINARY), vsubrelu(y.next(), a, b, BINARY);
    vadds(y.next(), a, 3, UNARY), vmuls(y.next(), a, 3, UNARY), vmaxs(y.next(), a, 3, UNARY), vmins(y.next(), a, 3, UNARY);
    vlrelu(y.next(), a, 0.5f, UNARY), vabs(y.next(), a, UNARY), vrelu(y.next(), a, UNARY);
    vexp(y.next(), a, UNARY), vln(y.next(), b, UNARY), vsqrt(y.next(), b, UNARY), vrsqrt(y.next(), b, UNARY);
    vrec(y.next(), b, UNARY);
    auto* twos = y.next(4);
    vector_dup(twos, 2, 4, 1, 1, 8, 0);
    pipe_barrier(PIPE_V);
    vaxpy(twos, a, 3, UNARY), vmla(twos + 64, a, b, BINARY), vmadd(twos + 128, a, b, BINARY), vmaddrelu(twos + 192, a, b, BINARY);
    auto *p = (__ubuf__ int16_t*)a, *q = (__ubuf__ int16_t*)b;
    vand(y.next<int16_t>(), p, q, BINARY), vor(y.next<int16_t>(), p, q, BINARY), vnot(y.next<int16_t>(), p, UNARY);
    vshl(y.next<int16_t>(), p, 2, UNARY), vshr(y.next<int16_t>(), p, 7, UNARY), vshr(y.next<int16_t>(), p, 7, UNARY, true);

    // Two blocks of each of two repeats, with a different value in every stride.
    set_vector_mask(0, 0xffff);
    vsub(y.next(), a, a, 2, 1, 2, 3, 4, 5, 6), vcopy(y.next(), a, 2, 1, 2, 4, 5);
    set_vector_mask(-1, -1);
}

AICORE inline void conversions(Rows& y, __ubuf__ float* a, __ubuf__ float* b) {
    vconv_f322s32r(y.next<int>(), a, UNARY), vconv_f322s32a(y.next<int>(), a, UNARY), vconv_f322s32f(y.next<int>(), a, UNARY);
    vconv_f322s32c(y.next<int>(), a, UNARY);
    auto* whole = y.next<int>();
    vconv_f322s32z(whole, a, UNARY);
    auto* halves = y.next<half>();
    vconv_f322f16(halves, a, 2, 1, 1, 4, 8);
    set_deqscale(half(0.5f));
    vconv_deq(y.next<half>(), whole, 1, 1, 1, 4, 8);
    vsubreluconv_f322f16(y.next<half>(), a, b, 1, 1, 1, 1, 4, 8, 8, false);
    vmulconv_f162u8(y.next<uint8_t>(), halves, halves, 1, 1, 1, 1, 4, 8, 8);
    auto* nibbles = y.next<void>();
    vconv_f162s4f(nibbles, halves, 1, 1, 1, 2, 8);
    vconv_s42f16(y.next<half>(), nibbles, 1, 1, 1, 8, 2);
    auto* shorts = y.next<int16_t>();
    vconv_f162s16z(shorts, halves, UNARY);
    vconv_f162u8z(y.next<uint8_t>(), halves, 1, 1, 1, 4, 8);
    set_ctrl(sbitset1(get_ctrl(), 59));
    vconv_f162u8z(y.next<uint8_t>(), halves, 1, 1, 1, 4, 8);
    set_ctrl(sbitset0(get_ctrl(), 59));

    constexpr uint64_t twice_signed = 1ull << 46 | 0x40000000;
    auto* table = y.next<uint64_t>();
    for (int i = 0; i < 16; ++i) table[i] = twice_signed | uint64_t(i) << 37;
    auto* bytes = y.next<int8_t>();
    set_deqscale(twice_signed);
    vconv_deqs162b8l(bytes, shorts, UNARY);
    set_deqscale(uintptr_t(table) / 32);
    vconv_vdeqs162b8h(bytes, shorts, UNARY);
}

AICORE inline void selections(Rows& y, __ubuf__ float* a, __ubuf__ float* b) {
    auto* bits = y.next<uint8_t>();
    vcmpv_lt(bits, a, b, BINARY), vcmpvs_ge(bits + 32, a, 3, 2, 1, 1, 8, 8), vcmp_gt(a, b, BINARY);
    vsel(y.next(), a, b, BINARY);
    get_cmpmask(bits + 64);
    auto* held = y.next<uint32_t>();
    held[0] = uintptr_t(bits + 32), held[8] = 0x3f000000;
    auto* chosen = y.next(2);
    set_cmpmask(held);
    pipe_barrier(PIPE_V);
    vsel(chosen, a, b, 2, 1, 1, 1, 8, 8, 8, 2);
    chosen = y.next();
    set_cmpmask(held + 8);
    pipe_barrier(PIPE_V);
    vsel(chosen, a, bits, BINARY, 1);
    held[0] = 0;
    vreducev2(y.next<uint32_t>(), (__ubuf__ uint32_t*)a, (__ubuf__ uint32_t*)bits, 1, 1, 0, 8, 0);
    auto* count = y.next<int>();
    *count = get_rsvd_cnt();
    vreducev2(y.next(), a, a, 2, 1, 2, 8, 0);
}

AICORE inline void reductions(Rows& y, __ubuf__ float* a) {
    vcadd(y.next(), a, 2, 3, 1, 8, false), vcgadd(y.next(), a, 2, 1, 1, 8), vcgmax(y.next(), a, 1, 1, 2, 8);
    vcgmin(y.next(), a, 2, 1, 1, 8), vcpadd(y.next(), a, 2, 1, 1, 8);
    vcmin(y.next(), a, 2, 1, 1, 8, ONLY_INDEX), vcmax(y.next(), a, 2, 1, 1, 8, Order_t::VALUE_INDEX);
    vcadd(a, a, 2, 1, 1, 8, true);
    auto* registers = y.next<int64_t>();
    registers[0] = get_acc_val(), registers[1] = get_max_min_cnt();
    vbrcb(y.next(), a, 1, 8, 1);
}

AICORE inline void rearrangements(Rows& y, __ubuf__ float* a) {
    auto* numbers = y.next<uint32_t>();
    for (int i = 0; i < 64; ++i) numbers[i] = 32 * (i * 5 % 16);
    vgather(y.next(), numbers, uintptr_t(a + 1), 8, 1);
    vgatherb(y.next<uint32_t>(), numbers, uintptr_t(a), 8, 1, 1);
    vtranspose(y.next<uint16_t>(2), (__ubuf__ uint16_t*)a);

    auto* packed = y.next<uint16_t>();
    for (int i = 0; i < 16; ++i) packed[i] = uintptr_t(a) / 32 + 15 - i;
    uint64_t blocks[16];
    auto* columns = y.next(2);
    for (int i = 0; i < 16; ++i) blocks[i] = uintptr_t(columns + 8 * i);
    set_va_reg_sb(VA0, blocks), set_va_reg_sb(VA1, blocks + 8);
    vld_va_reg(VA2, (__ubuf__ uint64_t*)packed, L128), vld_va_reg(VA3, (__ubuf__ uint64_t*)packed, H128);
    scatter_vnchwconv_b32(VA0, VA2, 1, 0, 0);

    auto* runs = y.next(2);
    vbitsort(runs, a, numbers, 2);
    __ubuf__ float* lists[4] = {runs, runs + 64};
    vmrgsort4(y.next(), lists, 20 << 16 | 12, 0b0011 << 8 | 1);
    auto* counts = y.next<int64_t>();
    *counts = get_vms4_sr();
}

__global__ AICORE void every(__gm__ float* y, __gm__ float* x) {
    auto *a = (__ubuf__ float*)0x100, *b = a + 64;
    Rows rows;
    auto* results = rows.next(0);
    copy_gm_to_ubuf(a, x, 0, 1, 24, 0, 0);
    vector_dup(results, 0, ROWS, 1, 1, 8, 0);
    arithmetic(rows, a, b), conversions(rows, a, b), selections(rows, a, b), reductions(rows, a), rearrangements(rows, a);
    pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm(y, results, 0, 1, 8 * ROWS, 0, 0);
}

// A program may have a function of its own with the name of an intrinsic.
__global__ AICORE void vmla(__gm__ float* y, __gm__ float* x, __gm__ float* z, int n) {
    auto* a = (__ubuf__ float*)0;
    vmadd(a, a, a, uint64_t(n));
}
