// The toolkit's macros that define a tiling on the host. Its bytes are those of a plain struct, padded to 8.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <graph/tensor.h>
#include <securec.h>

namespace asmvm_host {

template <class Fields>
struct Tiling {
    size_t GetDataSize() const { return (sizeof(Fields) + 7) / 8 * 8; }
    void SaveToBuffer(void* buffer, size_t room) const {
        if (room < sizeof(Fields)) {
            fprintf(stderr, "SaveToBuffer: the tiling has %zu bytes, but the buffer only %zu\n", sizeof(Fields), room);
            abort();
        }
        memset(buffer, 0, std::min(room, GetDataSize()));
        memcpy(buffer, static_cast<const Fields*>(this), sizeof(Fields));
    }
};

}  // namespace asmvm_host

#define BEGIN_TILING_DATA_DEF(Name) struct Name : ::asmvm_host::Tiling<Name> {
#define TILING_DATA_FIELD_DEF(Type, name)            \
    Type name##_ = 0;                                \
    void set_##name(Type value) { name##_ = value; } \
    Type get_##name() const { return name##_; }
#define TILING_DATA_FIELD_DEF_ARR(Type, length, name)                                \
    Type name##_[length] = {};                                                       \
    void set_##name(const Type* values) { memcpy(name##_, values, sizeof name##_); } \
    Type* get_##name() { return name##_; }
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) alignas(8) Type name;
#define END_TILING_DATA_DEF };
#define REGISTER_TILING_DATA_CLASS(operation, Name)
