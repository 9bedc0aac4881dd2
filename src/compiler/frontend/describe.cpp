#include "frontend/describe.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace lanewise::frontend {
namespace {

// Structs that point at each other would otherwise be described once for every path between them.
constexpr int max_pointer_depth = 2;

clang::PrintingPolicy printing_policy(const clang::ASTContext& context) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  return policy;
}

// cuComplex is only another name for float2. The libraries' classes are all `complex<T>`.
bool is_complex(clang::QualType type) {
  for (const auto* alias = type->getAs<clang::TypedefType>(); alias;
       alias = alias->desugar()->getAs<clang::TypedefType>()) {
    const llvm::StringRef name = alias->getDecl()->getName();
    if (name == "cuFloatComplex" || name == "cuDoubleComplex") return true;
  }
  const auto* instance =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (!instance || instance->getName() != "complex") return false;
  const clang::TemplateArgument& part = instance->getTemplateArgs()[0];
  const clang::ASTContext& context = instance->getASTContext();
  return part.getKind() == clang::TemplateArgument::Type &&
         part.getAsType()->isRealFloatingType() &&
         context.getTypeSize(type) == 2 * context.getTypeSize(part.getAsType());
}

class TypeDescriber {
 public:
  explicit TypeDescriber(const clang::ASTContext& context) : context_(context) {}

  Type describe(clang::QualType type, int pointer_depth = 0) {
    if (type->isReferenceType()) type = context_.getPointerType(type.getNonReferenceType());
    Type result;
    result.name = type.getAsString(printing_policy(context_));
    result.is_const = type.isConstQualified();
    if (type->isIncompleteType() || type->isFunctionType()) return result;
    result.size = context_.getTypeSizeInChars(type).getQuantity();
    result.alignment = context_.getTypeAlignInChars(type.getCanonicalType()).getQuantity();

    if (type->isPointerType()) {
      result.kind = Type::Kind::pointer;
      result.element = {describe(type->getPointeeType(), pointer_depth + 1)};
    } else if (const clang::ArrayType* array = context_.getAsArrayType(type)) {
      result.kind = Type::Kind::array;
      result.element = {describe(array->getElementType(), pointer_depth)};
    } else if (const auto* vector = type->getAs<clang::VectorType>()) {
      result.kind = Type::Kind::array;
      result.element = {describe(vector->getElementType(), pointer_depth)};
    } else if (is_complex(type) && (result.size == 8 || result.size == 16)) {
      const Type part = describe(result.size == 8 ? context_.FloatTy : context_.DoubleTy);
      result.kind = Type::Kind::complex;
      result.fields = {{"real", part, 0}, {"imag", part, part.size}};
    } else if (const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl()) {
      describe_record(*record->getDefinition(), pointer_depth, result);
    } else {
      result.kind = scalar_kind(type);
    }
    return result;
  }

 private:
  static Type::Kind scalar_kind(clang::QualType type) {
    if (type->isBooleanType()) return Type::Kind::boolean;
    if (type->isBFloat16Type()) return Type::Kind::bfloat16;
    if (type->isRealFloatingType()) return Type::Kind::floating;
    if (type->isSignedIntegerOrEnumerationType()) return Type::Kind::signed_integer;
    if (type->isUnsignedIntegerOrEnumerationType()) return Type::Kind::unsigned_integer;
    return Type::Kind::record;  // such as a pointer to a member: just bytes
  }

  void describe_record(const clang::CXXRecordDecl& record, int pointer_depth, Type& result) {
    const llvm::StringRef name = record.getIdentifier() ? record.getName() : "";
    if (name == "__half") {
      result.kind = Type::Kind::floating;
    } else if (name == "__nv_bfloat16") {
      result.kind = Type::Kind::bfloat16;
    } else if (pointer_depth <= max_pointer_depth && open_records_.insert(&record).second) {
      result.kind = Type::Kind::record;
      add_fields(record, 0, pointer_depth, result.fields);
      open_records_.erase(&record);
    }
  }

  // The members of bases and of anonymous structs count as the record's own.
  void add_fields(const clang::CXXRecordDecl& record, std::size_t start, int pointer_depth,
                  std::vector<Field>& fields) {
    const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
    for (const clang::CXXBaseSpecifier& base : record.bases()) {
      if (base.isVirtual()) continue;
      const clang::CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
      add_fields(*parent, start + layout.getBaseClassOffset(parent).getQuantity(), pointer_depth,
                 fields);
    }
    for (const clang::FieldDecl* field : record.fields()) {
      const std::size_t bit = layout.getFieldOffset(field->getFieldIndex());
      const std::size_t offset = start + bit / 8;
      if (field->isAnonymousStructOrUnion()) {
        add_fields(*field->getType()->getAsCXXRecordDecl(), offset, pointer_depth, fields);
      } else if (!field->isUnnamedBitField()) {
        fields.push_back(
            {.name = field->getNameAsString(),
             .type = describe(field->getType(), pointer_depth),
             .offset = offset,
             .bits = field->isBitField() ? static_cast<int>(field->getBitWidthValue()) : 0,
             .first_bit = static_cast<int>(bit % 8)});
      }
    }
  }

  const clang::ASTContext& context_;
  llvm::SmallPtrSet<const clang::CXXRecordDecl*, 4> open_records_;
};

}  // namespace

std::string describe_name(const clang::NamedDecl& declaration) {
  std::string name;
  llvm::raw_string_ostream stream(name);
  declaration.getNameForDiagnostic(stream, printing_policy(declaration.getASTContext()), true);
  return name;
}

Type describe_type(const clang::VarDecl& variable) {
  return TypeDescriber(variable.getASTContext()).describe(variable.getType());
}

Signature describe_kernel(const clang::FunctionDecl& kernel) {
  Signature signature{.name = describe_name(kernel)};
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    Type type = describe_type(*parameter);
    const std::size_t offset = llvm::alignTo(signature.argument_bytes, type.alignment);
    signature.argument_bytes = offset + type.size;
    signature.parameters.push_back({parameter->getNameAsString(), std::move(type), offset});
  }
  if (const auto* bounds = kernel.getAttr<clang::CUDALaunchBoundsAttr>()) {
    signature.max_threads_per_block =
        bounds->getMaxThreads()->EvaluateKnownConstInt(kernel.getASTContext()).getExtValue();
  }
  return signature;
}

}  // namespace lanewise::frontend
