#include "fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "elements.h"

namespace lanewise::python {
namespace {

using Kind = Type::Kind;

bool is_integer(Kind kind) {
  return kind == Kind::signed_integer || kind == Kind::unsigned_integer || kind == Kind::boolean;
}

// As in C, the sign of an integer is free. Addresses and 16-bit floats may be given as their bits.
bool can_stand_for(ElementType given, ElementType wanted) {
  if (given.size != wanted.size) return false;
  if (given.kind == wanted.kind) return true;
  return is_integer(given.kind) && (is_integer(wanted.kind) || wanted.kind == Kind::pointer ||
                                    (wanted.size == 2 && given.kind == Kind::unsigned_integer));
}

Type type_of(nb::handle dtype) {
  Type type{.kind = Kind::record,
            .name = nb::str(dtype).c_str(),
            .size = nb::cast<std::size_t>(dtype.attr("itemsize"))};
  if (const nb::object names = dtype.attr("names"); !names.is_none()) {
    for (const nb::handle name : names) {
      const nb::object field = dtype.attr("fields")[name];
      type.fields.push_back({nb::cast<std::string>(name), type_of(nb::object(field[0])),
                             nb::cast<std::size_t>(field[1])});
    }
  } else if (!dtype.attr("subdtype").is_none()) {
    // An array of bytes is room for anything.
    if (Type element = type_of(dtype.attr("base")); element.size > 1) {
      type.kind = Kind::array;
      type.element = {std::move(element)};
    }
  } else if (type.size != 0) {
    type.kind = element_of(dtype).kind;
    if (type.kind == Kind::complex) {
      type.element = {{.kind = Kind::floating, .name = type.name, .size = type.size / 2}};
      type.kind = Kind::array;
    }
  }
  return type;
}

// A number, or some bytes of which nothing is known.
struct Leaf {
  std::size_t offset;
  ElementType element;
  std::string_view type_name;
  std::string_view path;

  std::size_t end() const { return offset + element.size; }
  bool is_raw() const { return element.kind == Kind::record || element.kind == Kind::none; }
};

// The leaves of as many elements of a type as fill `bytes`, by rising offset.
class Leaves {
 public:
  Leaves(const Type& type, std::size_t bytes) {
    for (std::size_t at = 0; at < bytes; at += type.size) add(type, at, "");
    std::ranges::sort(all, {}, &Leaf::offset);
    for (const Leaf& leaf : all)
      ends_.push_back(std::max(leaf.end(), ends_.empty() ? 0 : ends_.back()));
  }

  std::vector<const Leaf*> overlapping(const Leaf& other) const {
    std::vector<const Leaf*> found;
    for (auto leaf = all.begin() + (std::ranges::upper_bound(ends_, other.offset) - ends_.begin());
         leaf != all.end() && leaf->offset < other.end(); ++leaf) {
      if (leaf->end() > other.offset) found.push_back(&*leaf);
    }
    return found;
  }

  std::vector<Leaf> all;
  std::map<std::string, std::size_t> offsets;  // by path, such as "inner.x"

 private:
  void add(const Type& type, std::size_t offset, const std::string& name) {
    const std::string& path = offsets.try_emplace(name, offset).first->first;
    if (type.kind == Kind::array) {
      const Type& element = type.element.front();
      for (std::size_t at = 0; at < type.size; at += element.size) add(element, offset + at, path);
    } else if (type.fields.empty() && type.size != 0) {
      all.push_back({offset, {type.kind, type.size}, type.name, path});
    }
    for (const Field& field : type.fields) {
      const Type bits{.size = static_cast<std::size_t>(field.first_bit + field.bits + 7) / 8};
      add(field.bits != 0 ? bits : field.type, offset + field.offset,
          path.empty() ? field.name : path + "." + field.name);
    }
  }

  std::vector<std::size_t> ends_;  // the greatest so far
};

std::size_t hash_of(const Type& type, std::size_t hash = 0) {
  const auto mix = [&](std::size_t word) {
    hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15;
  };
  mix(type.size << 8 | static_cast<std::size_t>(type.kind));
  if (type.kind == Kind::array) mix(hash_of(type.element.front()));
  for (const Field& field : type.fields) {
    mix(std::hash<std::string>()(field.name));
    mix(hash_of(field.type, field.offset << 16 | field.bits));
  }
  return hash;
}

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) {
  throw UsageError(fmt::format(
      "the dtype does not have the struct's layout: {}. Give numpy.dtype the struct's offsets, "
      "which the kernel's signature lists",
      fmt::format(format, std::forward<Values>(values)...)));
}

void compare(const Leaves& given, const Leaves& wanted) {
  for (const Leaf& number : given.all) {
    const std::vector<const Leaf*> beneath = wanted.overlapping(number);
    const auto suits = [&](const Leaf* leaf) {
      return leaf->is_raw() ||
             (leaf->offset == number.offset && can_stand_for(number.element, leaf->element));
    };
    if (number.is_raw() || beneath.empty() || std::ranges::any_of(beneath, suits)) continue;
    refuse("its '{}' is {} at offset {}, where the struct's '{}' is {} at offset {}", number.path,
           number.type_name, number.offset, beneath[0]->path, beneath[0]->type_name,
           beneath[0]->offset);
  }
  for (const Leaf& number : wanted.all) {
    if (number.is_raw() || !given.overlapping(number).empty()) continue;
    refuse("it has nothing at offset {}, for the struct's '{}'", number.offset, number.path);
  }
}

// What the numbers in a struct have in common with a given one.
struct Census {
  void add(const Type& type) {
    if (type.kind == Kind::array) return add(type.element.front());
    for (const Field& field : type.fields) add(field.type);
    if (!type.fields.empty() || type.kind == Kind::record || type.kind == Kind::none) return;
    has_match |= can_stand_for(given, {type.kind, type.size});
    is_mixed |= first && (first->kind != type.kind || first->size != type.size);
    if (!first) first = &type;
  }

  ElementType given;
  const Type* first = nullptr;
  bool has_match = false;
  bool is_mixed = false;
};

// Such as float4, whose last field is w.
bool is_vector_type(const Type& type) {
  const std::size_t count = type.fields.size();
  return count - 1 < 4 &&
         type.fields.back().name == std::string_view("xyzw").substr(count - 1, 1) &&
         type.name.find(static_cast<char>('0' + count)) != std::string::npos;
}

}  // namespace

std::shared_ptr<const Fields> Fields::of(nb::handle numpy_dtype) {
  constexpr std::size_t most_known = 32;
  static auto& known = *new std::vector<std::pair<nb::object, std::shared_ptr<const Fields>>>;
  for (const auto& [dtype, fields] : known) {
    if (dtype.is(numpy_dtype)) return fields;
  }
  std::shared_ptr<const Fields> fields;
  if (!numpy_dtype.attr("names").is_none()) fields.reset(new Fields(type_of(numpy_dtype)));
  if (known.size() == most_known) known.clear();
  known.emplace_back(nb::borrow(numpy_dtype), fields);
  return fields;
}

void Fields::check(const Type& wanted) const {
  const std::size_t hash = hash_of(wanted);
  if (wanted.size == 0 || accepted_.contains(hash)) return;
  const std::size_t bytes = std::max(type_.size, wanted.size);
  if (bytes % type_.size != 0 || bytes % wanted.size != 0) {
    refuse("it has {} bytes, and the struct {}", type_.size, wanted.size);
  }
  const Leaves ours(type_, bytes), theirs(wanted, bytes);
  for (const auto& [path, offset] : ours.offsets) {
    const auto namesake = theirs.offsets.find(path);
    if (namesake == theirs.offsets.end() || namesake->second == offset) continue;
    refuse("its '{}' is at offset {}, and the struct's at {}", path, offset, namesake->second);
  }
  compare(ours, theirs);
  accepted_.insert(hash);
}

bool Fields::has_layout_of(const Fields& other) const try {
  check(other.type_);
  return true;
} catch (const UsageError&) {
  return false;
}

void check_numbers_for(const Type& wanted, ElementType given) {
  if (given.kind == Kind::none || given.kind == Kind::record) return;
  const bool is_complex = given.kind == Kind::complex;
  Census census{is_complex ? ElementType{Kind::floating, given.size / 2} : given};
  census.add(wanted);
  if (!census.first || census.has_match) return;
  if (is_integer(given.kind) && (census.is_mixed || (given.size == 1 && !is_vector_type(wanted)))) {
    return;
  }
  throw UsageError(fmt::format(
      "got an array of {}, but it is made of {}{}; to pass the bytes as they are, use "
      "array.view(dtype)",
      DataType(given).name(), census.first->name, census.is_mixed ? " and others" : ""));
}

}  // namespace lanewise::python
