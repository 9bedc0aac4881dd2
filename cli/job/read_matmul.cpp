#include "job/read_matmul.h"

#include "job/read_steps.h"

namespace lanewise::cli {
namespace {

// One of the values up to `last`, by its name.
template <class Enum>
std::optional<Enum> read_choice(const Node& table, std::string_view key, Enum last) {
  const std::optional<Node> node = table.find(key);
  if (!node) return std::nullopt;
  std::vector<std::string_view> names;
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    names.push_back(to_string(static_cast<Enum>(i)));
    if (names.back() == node->string()) return static_cast<Enum>(i);
  }
  node->must_be(fmt::format("one of {}", fmt::join(names, ", ")));
}

std::optional<std::int64_t> read_integer(const Node& table, std::string_view key) {
  const std::optional<Node> node = table.find(key);
  return node ? std::optional(node->integer()) : std::nullopt;
}

bool read_boolean(const Node& table, std::string_view key, bool otherwise) {
  const std::optional<Node> node = table.find(key);
  return node ? node->boolean() : otherwise;
}

double read_factor(const Node& table, std::string_view key, double otherwise) {
  const std::optional<Node> node = table.find(key);
  if (!node) return otherwise;
  if (node->toml().is_integer()) return static_cast<double>(node->integer());
  return *node->as<double>("a number");
}

MatrixStorage read_storage(const Node& node, const std::string& letter) {
  return {read_boolean(node, "transpose_" + letter, false), read_integer(node, "ld" + letter),
          read_integer(node, "stride_" + letter)};
}

TensorCoreConfig read_config(const Node& node) {
  TensorCoreConfig config{.input = read_choice(node, "input", NumberType::int32),
                          .accumulator = read_choice(node, "accumulator", NumberType::int32),
                          .layout = read_choice(node, "layout", MatrixLayout::column_major)
                                        .value_or(MatrixLayout::row_major)};
  if (const auto tile = node.find("tile")) {
    const std::vector<std::int64_t> sides = tile->integers();
    const auto is_side = [](std::int64_t side) { return side >= 1 && side <= 1024; };
    if (sides.size() != 2 || !std::ranges::all_of(sides, is_side)) {
      tile->must_be("two numbers from 1 to 1024");
    }
    config.tile = {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
  }
  return config;
}

}  // namespace

std::vector<std::string> matmul_keys() {
  return {"matmul",       "to",          "bias",        "m",     "n",     "k",
          "batches",      "transpose_a", "transpose_b", "lda",   "ldb",   "ldc",
          "stride_a",     "stride_b",    "stride_c",    "alpha", "beta",  "activation",
          "tensor_cores", "input",       "accumulator", "tile",  "layout"};
}

JobMatmul read_matmul(const Node& node) {
  const Node inputs = node.at("matmul");
  const std::vector<Node> pair = inputs.items("a list of two buffers");
  if (pair.size() != 2) inputs.must_be("a list of two buffers");
  JobMatmul step{
      .a = read_value(pair[0].toml()),
      .b = read_value(pair[1].toml()),
      .c = read_value(node.at("to").toml()),
      .product = {.m = node.at("m").integer(),
                  .n = node.at("n").integer(),
                  .k = node.at("k").integer(),
                  .batches = read_integer(node, "batches").value_or(1),
                  .a = read_storage(node, "a"),
                  .b = read_storage(node, "b"),
                  .c = read_storage(node, "c"),
                  .alpha = read_factor(node, "alpha", 1),
                  .beta = read_factor(node, "beta", 0),
                  .activation =
                      read_choice(node, "activation", Activation::gelu).value_or(Activation::none),
                  .use_tensor_cores = read_boolean(node, "tensor_cores", true),
                  .config = read_config(node)}};
  if (const auto bias = node.find("bias")) step.bias = read_value(bias->toml());
  return step;
}

}  // namespace lanewise::cli
