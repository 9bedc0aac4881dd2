#include "cache/ask.h"

#include "client/client.h"

namespace lanewise::cache {

SharedEntry ask_encoded(Store& store, const Question& question) {
  const Found found = store.obtain(make_key({question.type, question.bytes}), [&] {
    return CacheEntry{protocol::exchange(question.type, question.bytes)};
  });
  store.recorder().add(question);
  return found.entry;
}

}  // namespace lanewise::cache
