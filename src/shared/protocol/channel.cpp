#include "protocol/channel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>

namespace lanewise::protocol {
namespace {

using Header = std::array<std::uint64_t, 2>;

template <class Byte>
bool transfer_all(Byte* bytes, std::size_t size, auto transfer_some) {
  while (size > 0) {
    const ssize_t done = transfer_some(bytes, size);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    bytes += done;
    size -= done;
  }
  return true;
}

bool receive_all(int socket, void* to, std::size_t size) {
  return transfer_all(static_cast<char*>(to), size,
                      [&](char* bytes, std::size_t left) { return recv(socket, bytes, left, 0); });
}

}  // namespace

std::string frame_message(std::string_view label, std::string_view body) {
  const Header header{label.size(), body.size()};
  std::string frame(reinterpret_cast<const char*>(&header), sizeof header);
  frame.append(label).append(body);
  return frame;
}

bool send_message(int socket, std::string_view label, std::string_view body) {
  // One write wakes the other side once.
  const std::string frame = frame_message(label, body);
  return transfer_all(frame.data(), frame.size(), [&](const char* bytes, std::size_t left) {
    return send(socket, bytes, left, MSG_NOSIGNAL);
  });
}

std::optional<Message> receive_message(int socket) {
  Header header;
  if (!receive_all(socket, &header, sizeof header)) return std::nullopt;
  Message message{std::string(header[0], '\0'), std::string(header[1], '\0')};
  for (std::string* part : {&message.label, &message.body}) {
    if (!receive_all(socket, part->data(), part->size())) return std::nullopt;
  }
  return message;
}

}  // namespace lanewise::protocol
