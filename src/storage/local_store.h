#pragma once

#include <memory>
#include <string>

#include "storage/store.h"

namespace silt {

// A store on a POSIX file system. `root` is an absolute path.
std::shared_ptr<Store> MakeLocalStore(std::string root);

}  // namespace silt
