#include "compiler/disk_cache.h"

#include <fstream>

#include "support/compare.h"

namespace ramie::testing {
namespace {

namespace fs = std::filesystem;

class DiskCache : public ::testing::Test {
 protected:
  ~DiskCache() override { fs::remove_all(folder); }

  const fs::path folder = ::testing::TempDir() + "ramie_cache_" + std::to_string(getpid());
  const detail::DiskCache cache{folder, 2500};
};

TEST_F(DiskCache, ADamagedEntryIsAMiss) {
  const std::string value("a\0b", 3);
  cache.insert("key", value);
  const fs::path file = *fs::directory_iterator(folder);
  for (std::uintmax_t position = 0; position < fs::file_size(file); ++position) {
    ASSERT_EQ(cache.find("key"), value);
    std::fstream(file).seekp(static_cast<std::streamoff>(position)).put('?');
    EXPECT_EQ(cache.find("key"), std::nullopt);
    cache.insert("key", value);
  }
  fs::resize_file(file, 10);
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST_F(DiskCache, TrimmingKeepsTheRecentlyUsedAndOthersFiles) {
  for (const char* key : {"a", "b", "c"}) cache.insert(key, std::string(1000, 'x'));
  std::ofstream(folder / "notes.txt") << std::string(5000, 'x');
  for (const fs::path& file : fs::directory_iterator(folder))
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  cache.find("a");
  cache.find("c");
  cache.trim();
  EXPECT_TRUE(cache.find("a") && cache.find("c") && !cache.find("b") && fs::exists(folder / "notes.txt"));
}

TEST_F(DiskCache, AFolderThatCannotBeWrittenIsSurvived) {
  const Setting setting("cache_dir", "/dev/null/cache");
  EXPECT_TRUE(holds(jit([](const Array& x) { return x * 77.5; })(2), {155}));
}

}  // namespace
}  // namespace ramie::testing
