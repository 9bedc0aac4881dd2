#include "cpu/x86/emit_image.h"

#include <llvm/ExecutionEngine/JITLink/JITLink.h>

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include "cpu/x86/read_lines.h"
#include "cpu/x86/x86.h"
#include "lanewise/error.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace llvm::jitlink;

// The link pretends that the image is far from both zero and its imports, so that the linker
// shortens no access into a form that would hold at one address only.
constexpr orc::ExecutorAddr image_address{std::uint64_t{1} << 40};
constexpr orc::ExecutorAddr import_address{std::uint64_t{1} << 44};

// Lays all segments out in one string.
class ImageMemory : public JITLinkMemoryManager {
 public:
  explicit ImageMemory(std::string& bytes) : bytes_(bytes) {}

  void allocate(const JITLinkDylib*, LinkGraph& graph, OnAllocatedFunction done) override {
    BasicLayout layout(graph);
    std::uint64_t size = 0;
    for (auto& [group, segment] : layout.segments()) {
      size = alignTo(size, segment.Alignment);
      segment.Addr = image_address + size;
      size += segment.ContentSize + segment.ZeroFillSize;
    }
    bytes_.assign(size, '\0');
    for (auto& [group, segment] : layout.segments()) {
      segment.WorkingMem = bytes_.data() + (segment.Addr - image_address);
    }
    if (llvm::Error error = layout.apply()) return done(std::move(error));
    done(std::make_unique<Allocation>());
  }

  void deallocate(std::vector<FinalizedAlloc>, OnDeallocatedFunction done) override {
    done(llvm::Error::success());
  }

 private:
  struct Allocation : InFlightAlloc {
    void abandon(OnAbandonedFunction done) override { done(llvm::Error::success()); }
    void finalize(OnFinalizedFunction done) override { done(FinalizedAlloc(image_address)); }
  };

  std::string& bytes_;
};

class ImageLinker : public JITLinkContext {
 public:
  ImageLinker(protocol::CpuImage& image, StringRef entry_symbol, std::string& problem,
              std::uint64_t& code_offset)
      : JITLinkContext(nullptr),
        image_(image),
        memory_(image.bytes),
        entry_symbol_(entry_symbol),
        problem_(problem),
        code_offset_(code_offset) {}

  JITLinkMemoryManager& getMemoryManager() override { return memory_; }
  void notifyFailed(llvm::Error error) override { problem_ = toString(std::move(error)); }
  llvm::Error notifyResolved(LinkGraph&) override { return llvm::Error::success(); }
  void notifyFinalized(JITLinkMemoryManager::FinalizedAlloc memory) override { memory.release(); }

  void lookup(const LookupMap& imports,
              std::unique_ptr<JITLinkAsyncLookupContinuation> next) override {
    AsyncLookupResult addresses;
    for (const auto& [name, flags] : imports) {
      addresses[name] = {import_address, JITSymbolFlags::Exported};
    }
    next->run(std::move(addresses));
  }

  llvm::Error modifyPassConfig(LinkGraph&, PassConfiguration& passes) override {
    passes.PostFixupPasses.emplace_back([this](LinkGraph& graph) {
      describe(graph);
      return llvm::Error::success();
    });
    return llvm::Error::success();
  }

 private:
  void describe(LinkGraph& graph) {
    for (const Symbol* symbol : graph.defined_symbols()) {
      if (symbol->hasName() && *symbol->getName() == entry_symbol_) {
        image_.entry = symbol->getAddress() - image_address;
      }
    }
    if (const Section* code = graph.findSectionByName(".text"))
      code_offset_ = SectionRange(*code).getStart() - image_address;
    for (const Block* block : graph.blocks()) {
      if (block->getSection().getMemLifetime() == orc::MemLifetime::NoAlloc) continue;
      for (const Edge& edge : block->edges()) {
        if (is_absolute_pointer(edge)) add_fixup(block->getFixupAddress(edge), edge);
      }
    }
    std::ranges::sort(image_.fixups, {}, &protocol::Fixup::offset);
  }

  void add_fixup(orc::ExecutorAddr place, const Edge& edge) {
    const Symbol& target = edge.getTarget();
    protocol::Fixup fixup{.offset = place - image_address};
    std::uint64_t addend = edge.getAddend();
    if (target.isDefined()) {
      addend += target.getAddress() - image_address;
    } else {
      fixup.import = *target.getName();
    }
    std::memcpy(&image_.bytes[fixup.offset], &addend, sizeof addend);
    image_.fixups.push_back(std::move(fixup));
  }

  protocol::CpuImage& image_;
  ImageMemory memory_;
  StringRef entry_symbol_;
  std::string& problem_;
  std::uint64_t& code_offset_;
};

}  // namespace

protocol::CpuImage link_image(std::string_view object, std::string_view entry_symbol,
                              bool has_lines) {
  protocol::CpuImage image;
  std::uint64_t code_offset = 0;
  std::string problem;
  // The graph dies inside `link`, before the names that were looked up for it.
  const auto names = std::make_shared<orc::SymbolStringPool>();
  auto graph = createLinkGraphFromObject(MemoryBufferRef(object, "kernel"), names);
  if (graph) {
    link(std::move(*graph),
         std::make_unique<ImageLinker>(image, entry_symbol, problem, code_offset));
  } else {
    problem = toString(graph.takeError());
  }
  if (!problem.empty()) throw InternalError("the kernel does not link: " + problem);
  if (has_lines) image.lines = read_lines(object, code_offset);
  return image;
}

std::string emit_code(llvm::Module& module, llvm::TargetMachine& machine,
                      llvm::CodeGenFileType type) {
  llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  passes.add(new llvm::TargetLibraryInfoWrapperPass(library));
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    throw InternalError("LLVM cannot generate code for this processor");
  }
  passes.run(module);
  return std::string(bytes);
}

}  // namespace lanewise::cpu
