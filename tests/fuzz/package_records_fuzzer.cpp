// What pip, conda and container images record about their files.
#include "io/package_records.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string content(data, size);
  gpuprobe::PackageRecords records;
  for (const char* path : {"env/a-1.dist-info/METADATA", "env/a-1.dist-info/RECORD",
                           "env/a-1.dist-info/direct_url.json", "env/b.egg-info/top_level.txt",
                           "env/conda-meta/c.json", "env/manifest.json", "env/upper/.wh.a"}) {
    (void)records.add(path, content);
  }
  const std::set<std::string> files{"env/a/_C.so", "env/lower/a/_C.so", "env/" + content};
  (void)records.owners(files);
  for (const std::string& file : files) (void)records.is_replaced(file, files);
  return 0;
}
