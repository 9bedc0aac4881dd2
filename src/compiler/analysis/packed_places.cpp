#include "analysis/packed_places.h"

namespace lanewise::analysis {

using namespace llvm;

SmallVector<std::uint64_t> packed_places(const Function& kernel) {
  const DataLayout& layout = kernel.getDataLayout();
  SmallVector<std::uint64_t> places{0};
  for (const Argument& parameter : kernel.args()) {
    const bool is_struct = parameter.hasByValAttr();
    llvm::Type* type = is_struct ? parameter.getParamByValType() : parameter.getType();
    const MaybeAlign declared = is_struct ? parameter.getParamAlign() : MaybeAlign();
    places.back() = alignTo(places.back(), layout.getValueOrABITypeAlignment(declared, type));
    places.push_back(places.back() + layout.getTypeAllocSize(type));
  }
  return places;
}

}  // namespace lanewise::analysis
