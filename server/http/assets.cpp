#include "server/http/assets.hpp"

// The assembler reads the file, and a zero byte ends it.
#define GPUPROBE_EMBED(symbol, file)                                                    \
  asm(".pushsection .rodata\n" #symbol ": .incbin \"" file "\"\n.byte 0\n.popsection"); \
  extern "C" __attribute__((visibility("hidden"))) const char symbol[]

GPUPROBE_EMBED(gpuprobe_web_page, GPUPROBE_WEB_BUNDLE "/index.html");
GPUPROBE_EMBED(gpuprobe_web_script, GPUPROBE_WEB_BUNDLE "/main.js");
GPUPROBE_EMBED(gpuprobe_web_style, GPUPROBE_WEB_BUNDLE "/main.css");
GPUPROBE_EMBED(gpuprobe_web_icon, GPUPROBE_WEB_BUNDLE "/icon.svg");

namespace gpuprobe::http {

const Asset* find_asset(std::string_view path) {
  static constexpr Asset kAssets[] = {
      {"/", "text/html; charset=utf-8", gpuprobe_web_page},
      {"/main.js", "text/javascript; charset=utf-8", gpuprobe_web_script},
      {"/main.css", "text/css; charset=utf-8", gpuprobe_web_style},
      {"/icon.svg", "image/svg+xml", gpuprobe_web_icon},
  };
  for (const Asset& asset : kAssets) {
    if (asset.path == path) return &asset;
  }
  return nullptr;
}

}  // namespace gpuprobe::http
