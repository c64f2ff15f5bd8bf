#pragma once

#include "server/http/message.hpp"
#include "server/http/transport.hpp"

namespace gpuprobe::http {

// Reads requests from the stream and writes the handler's answers, until either side ends it.
void converse(std::shared_ptr<Stream> stream, Handler& handler);

}  // namespace gpuprobe::http
