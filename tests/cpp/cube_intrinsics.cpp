// Kernels for test_cpp_intrinsics.py that call the intrinsics of 2201 on bare addresses.
#include <pto/pto-inst.hpp>

template <class T>
AICORE T* on_chip(uint64_t address) { return reinterpret_cast<T*>(address); }

AICORE void settle() { pipe_barrier(PIPE_ALL); }

// The arguments of copy_matrix_cc_to_gm for 16 x 32 sums, as two words.
constexpr uint64_t SHAPE = 32 << 4 | 16 << 16 | 32ULL << 32, ROW_MAJOR = 16 | 1ULL << 43;

// `a` is 16 x 32, `b` 32 x 32, and `biases` and `scales` have a number for each column.
__global__ AICORE void products(__gm__ float* sums, __gm__ half* halves, __gm__ int8_t* bytes, __gm__ half* a, __gm__ half* b,
                                __gm__ half* biases, __gm__ uint64_t* scales) {
    auto *a1 = on_chip<half>(0), *b1 = on_chip<half>(0x1000), *left = on_chip<half>(0x200), *right = on_chip<half>(0x400);
    auto* c = on_chip<float>(0x800);
    copy_gm_to_cbuf_multi_nd2nz_b16(a1, a, 0, 1, 16, 32, 0, 32, 16, 1, 0);
    copy_gm_to_cbuf_multi_nd2nz_b16(b1, b, 0, 2, 16, 32, 16 * 32, 32, 32, 1, 256);
    copy_gm_to_cbuf(on_chip<half>(0x2000), biases, 0, 1, 2, 0, 0, PAD_NONE);
    copy_gm_to_cbuf(on_chip<uint64_t>(0x3000), scales, 0, 1, 8, 0, 0, PAD_NONE);
    settle();
    set_fmatrix(16 | 1 << 16);
    img2colv2_cbuf_to_ca(left, a1, 32, 16, 0, 0, 1, 1, 1, 1, 1, 1, false, false, false, false, 32);
    load_cbuf_to_cb(right, b1, 0, 2, 2, 0, 0, true, inc);
    load_cbuf_to_cb_transpose(right + 512, b1, 1, 2, 2, 0, false, 0);
    copy_cbuf_to_bt(uint64_t(0x80), on_chip<half>(0x2000), 1, 1, 1, 0, 0);
    copy_cbuf_to_fbuf(on_chip<uint64_t>(0x100), on_chip<uint64_t>(0x3000), 1, 2, 0, 0);
    settle();
    set_nd_para(1);
    mad(on_chip<float>(0x800 | 0x80ULL << 32), left, right, 16, 32, 32, 0, false, true, false);
    settle();
    copy_matrix_cc_to_gm(sums, c, SHAPE, ROW_MAJOR);
    settle();
    mad(c, left, right, 16 | 32 << 12 | 32 << 24 | 1ULL << 63);
    settle();
    mad(c, left, right, 16, 32, 32, 0, false, false, false);
    settle();
    copy_matrix_cc_to_gm(halves, c, 0, 32, 16, 16, 16, 0, F322F16, 1, false, false);
    set_fpc(0x100 / 128 << 8);
    copy_matrix_cc_to_gm(bytes, c, SHAPE, ROW_MAJOR | uint64_t(VQF322B8_PRE) << 34);
    set_quant_pre(0x3f800000 | 1ULL << 46);
    copy_matrix_cc_to_gm(bytes + 512, c, 0, 32, 16, 32, 16, 0, QF322B8_PRE, 0, false, true);
}

// `x` is 16 x 8, and is multiplied by a matrix of ones.
__global__ AICORE void shortened(__gm__ float* y, __gm__ float* x) {
    auto* start = on_chip<float>(0);
    load_gm_to_ca(start, x, 0, 1, 0, 0, 0, inc);
    create_cb_matrix(start, 1 | 1 << 16, 0x3f800000);
    settle();
    set_ctrl(sbitset1(get_ctrl(), 46));
    mad(start, start, start, 16, 8, 16, 0, false, false, true);
    set_ctrl(sbitset0(get_ctrl(), 46));
    mad(start + 256, start, start, 16, 8, 16, 0, false, false, true);
    settle();
    set_nd_para(2 | 1 << 16 | 256ULL << 32);
    copy_matrix_cc_to_gm(y, start, 0, 16, 16, 16, 16, 0, NoQuant, 0, false, true);
}

// Every sum is 32 * 100 * 100.
__global__ AICORE void shifted(__gm__ int16_t* y) {
    auto* factor = on_chip<int8_t>(0);
    create_ca_matrix(factor, 1 | 1 << 16, 0x64646464);
    create_cb_matrix(factor, 1 | 1 << 16, 0x64646464);
    settle();
    mad(on_chip<int32_t>(0), factor, factor, 16, 32, 16, 0, false, false, true);
    settle();
    for (uint64_t shift = 3; shift < 5; ++shift) {
        set_quant_pre((shift - 1) << 32);
        copy_matrix_cc_to_gm(y + (shift - 3) * 256, on_chip<int32_t>(0), 0, 16, 16, 16, 16, 0, SHIFTS322S16, 0, false, false);
    }
}

// Each factor is one value throughout. The indices, all 0, keep two of every four elements of `left`.
__global__ AICORE void compressed(__gm__ int32_t* y) {
    auto *left = on_chip<int8_t>(0), *nibbles = on_chip<int8_t>(0), *kept = on_chip<int8_t>(0x200);
    create_cbuf_matrix(on_chip<uint32_t>(0), 1 | 64 << 16, 0x22222222);
    create_cbuf_matrix(on_chip<uint32_t>(0x1000), 1 | 4 << 16, 0);
    create_ca_matrix(left, 1 | 2 << 16, 0x11111111);
    settle();
    load_cbuf_to_cb_s4((void*)nibbles, on_chip<void>(0), 0, 1, 1, 0, 0, false, inc);
    load_cbuf_to_cb_sp(kept, on_chip<int8_t>(0x200 | 0x1000ULL << 32), 0, 1);
    settle();
    mad_s4(on_chip<int32_t>(0), left, nibbles, 16, 64, 16, 0, false, false, true);
    mad_sp(on_chip<int32_t>(0x400), left, kept, 16, 64, 16, 0, false, true);
    settle();
    copy_matrix_cc_to_gm(y, on_chip<int32_t>(0), 0, 32, 16, 32, 16, 0, NoQuant, 0, false, false);
}

__global__ AICORE void padded(__gm__ float* y, __gm__ float* x, __gm__ int32_t* counts) {
    auto *rows = on_chip<float>(0), *moved = on_chip<float>(0x100);
    set_mov_pad_val(0x40e00000);
    copy_gm_to_ubuf_align_b32(rows, x, 0, 2, 20, 1, 2, 12, 1);
    settle();
    copy_ubuf_to_ubuf(moved, rows, 2 << 4 | 1 << 16 | 1ULL << 32);
    settle();
    set_atomic_f32();
    set_atomic_add();
    copy_ubuf_to_gm(y, moved, 0, 1, 2, 0, 0);
    set_atomic_max();
    copy_ubuf_to_gm_align_b32(y + 16, moved, 0, 2, 12, 0, 0, 0, 4);
    set_atomic_none();
    set_st_atomic_cfg(ATOMIC_S32, ATOMIC_SUM);
    const uint64_t bits = counts[16];
    const int64_t found[] = {bcnt0(bits), bcnt1(bits), sff0(bits), sff1(bits), clz(bits), sflbits(bits)};
    for (int i = 0; i < 6; ++i) st_atomic<int32_t>(found[i], counts + i);
}

__global__ AICORE void unconfigured(__gm__ int32_t* counts) { st_atomic<int32_t>(1, counts); }
