// The compiler's plain loads, stores and fills of vector registers, with which kernels repack or clear a tile.
#pragma once

#if __NPU_ARCH__ != 2201

#include <kernel_operator.h>

namespace asmvm {

template <auto Choice>
using Chosen = std::integral_constant<decltype(Choice), Choice>;

template <AscendC::Reg::MemType Earlier, AscendC::Reg::MemType Later>
struct AccessOrder {};

}  // namespace asmvm

constexpr asmvm::Chosen<AscendC::Reg::LoadDist::DIST_NORM> NORM;
constexpr asmvm::Chosen<AscendC::Reg::StoreDist::DIST_NORM_B8> NORM_B8;
constexpr asmvm::Chosen<AscendC::Reg::StoreDist::DIST_NORM_B16> NORM_B16;
constexpr asmvm::Chosen<AscendC::Reg::StoreDist::DIST_NORM_B32> NORM_B32;
constexpr asmvm::Chosen<AscendC::Reg::MaskMergeMode::ZEROING> MODE_ZEROING;
constexpr asmvm::AccessOrder<AscendC::Reg::MemType::VEC_STORE, AscendC::Reg::MemType::VEC_LOAD> VST_VLD;
constexpr asmvm::AccessOrder<AscendC::Reg::MemType::VEC_STORE, AscendC::Reg::MemType::VEC_STORE> VST_VST;
constexpr asmvm::AccessOrder<AscendC::Reg::MemType::VEC_LOAD, AscendC::Reg::MemType::VEC_STORE> VLD_VST;

template <auto Earlier, auto Later>
ASMVM_INLINE void mem_bar(asmvm::AccessOrder<Earlier, Later>) { AscendC::Reg::LocalMemBar<Earlier, Later>(); }

template <class U, class T, AscendC::Reg::LoadDist Dist>
ASMVM_INLINE void vlds(U& dst, T* src, int32_t offset, std::integral_constant<AscendC::Reg::LoadDist, Dist>) {
    AscendC::Reg::LoadAlign<T, Dist>(dst, src + offset);
}

template <class U, class T, AscendC::Reg::StoreDist Dist>
ASMVM_INLINE void vsts(U& src, T* dst, int32_t offset, std::integral_constant<AscendC::Reg::StoreDist, Dist>,
                       AscendC::Reg::MaskReg& mask) {
    AscendC::Reg::StoreAlign<T, Dist>(dst + offset, src, mask);
}

template <class U, class T>
ASMVM_INLINE void vdup(U& dst, T value, AscendC::Reg::MaskReg& mask, decltype(MODE_ZEROING)) {
    AscendC::Reg::Duplicate(dst, value, mask);
}

template <class T>
ASMVM_INLINE void vldas(AscendC::Reg::UnalignReg& state, T* src) { AscendC::Reg::LoadUnAlignPre(state, src); }

template <class U, class T>
ASMVM_INLINE void vldus(U& dst, AscendC::Reg::UnalignReg& state, T* src) { AscendC::Reg::LoadUnAlign(dst, state, src); }

namespace pto {

using AscendC::Reg::MaskReg;
using AscendC::Reg::RegTensor;
using AscendC::Reg::UnalignReg;

template <class T>
ASMVM_INLINE MaskReg CreatePredicate(uint32_t& left) { return AscendC::Reg::UpdateMask<T>(left); }

}  // namespace pto

#endif
