// A tiling struct that reaches the kernel through a GM_ADDR.
#pragma once

#define REGISTER_TILING_DEFAULT(Struct) using asmvm_tiling = Struct
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) Struct name = *reinterpret_cast<const Struct*>(address)
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(asmvm_tiling, name, address)
#define GET_TILING_DATA_MEMBER(Struct, member, name, address) auto name = reinterpret_cast<const Struct*>(address)->member

// The vendor's tools build a kernel once for each key, and define this macro. Here `-D` does.
#ifdef TILING_KEY_VAR
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#else
#define TILING_KEY_IS(key) (asmvm_not_modelled("TILING_KEY_IS without `-D TILING_KEY_VAR=KEY`"), false)
#endif
