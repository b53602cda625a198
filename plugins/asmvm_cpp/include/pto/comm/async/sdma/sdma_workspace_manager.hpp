// The host's side of the copy engine. Its queues are not modelled, so the workspace only has to exist.
#pragma once

#include <acl/acl.h>

namespace pto::comm::sdma {

class SdmaWorkspaceManager {
public:
    bool Init() { return workspace || aclrtMalloc(&workspace, BYTES, ACL_MEM_MALLOC_HUGE_FIRST) == ACL_SUCCESS; }
    void Finalize() {
        if (workspace) aclrtFree(workspace);
        workspace = nullptr;
    }
    void* GetWorkspaceAddr() const { return workspace; }

private:
    static constexpr size_t BYTES = 16 * 1024;
    void* workspace = nullptr;
};

}  // namespace pto::comm::sdma
