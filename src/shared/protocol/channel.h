#pragma once

// Messages over the socket between the library and a compiler process.

#include <optional>
#include <string>
#include <string_view>

namespace lanewise::protocol {

// Where the compiler process finds its end of the socket.
constexpr int compiler_socket = 3;

// A request's label is its type's name; a reply's is one of these.
namespace label {
constexpr std::string_view started = "started";  // comes first, with the id of the process
constexpr std::string_view crashed = "crashed";  // with the signal
constexpr std::string_view reply = "reply";
constexpr std::string_view usage_error = "usage error";
constexpr std::string_view compile_error = "compile error";
constexpr std::string_view internal_error = "internal error";
constexpr std::string_view fatal_error = "fatal error";  // the process ends after sending it
}  // namespace label

struct Message {
  std::string label;
  std::string body;
};

// The bytes that `send_message` writes.
std::string frame_message(std::string_view label, std::string_view body);

// These fail only when the other side is gone.
bool send_message(int socket, std::string_view label, std::string_view body);
std::optional<Message> receive_message(int socket);

}  // namespace lanewise::protocol
