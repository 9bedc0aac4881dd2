#pragma once

// The `with` blocks that record a thread's work into graphs.

#include <functional>

#include "operands.h"

namespace lanewise::python {

// Python's Graph.
struct GraphWithArrays {
  Graph graph;
  std::shared_ptr<Operands> operands = std::make_shared<Operands>();
};

class Recording {
 public:
  // Without a stream, it takes the work of every stream.
  static void begin(GraphWithArrays graph, const std::optional<Stream>& stream);
  static void end(const GraphWithArrays& graph);

  // These are null unless this thread is recording.
  static const Recording* innermost();
  // The one that takes work for `stream`, which may be None.
  static const Recording* find(const Device& device, nb::handle stream);

  // What is given to this stream goes into the graph.
  const Stream& stream() const { return stream_; }
  Operands& operands() const { return *operands_; }

 private:
  Recording(GraphWithArrays& graph, const std::optional<Stream>& stream);

  Stream stream_;
  bool takes_all_streams_;
  std::shared_ptr<Operands> operands_;
  std::shared_ptr<void> diversion_;
};

// For work on whole buffers or arrays. `prepare` gathers them, and returns what submits the work.
using Submit = std::function<void(const Stream&)>;
void submit_or_record(nb::handle stream, const std::function<Submit(Operands&)>& prepare);

}  // namespace lanewise::python
