// The data that the static server carries: ICU's, and the time zones. bundle-data makes both files.
#include <absl/time/internal/cctz/include/cctz/zone_info_source.h>
#include <absl/time/time.h>
#include <unicode/uvernum.h>

#include <algorithm>
#include <optional>

#include "engine/base/bytes.h"

#define SHEAF_QUOTE(text) #text
#define SHEAF_BUNDLE(symbol, file)                                                      \
  asm(".pushsection .rodata\n.balign 16\n.globl " SHEAF_QUOTE(symbol) "\n" SHEAF_QUOTE( \
      symbol) ":\n.incbin \"" SHEAF_BUNDLED_DATA "/" file "\"\n.popsection")
#define SHEAF_ICU_DATA(major) SHEAF_BUNDLE(icudt##major##_dat, "icu.dat")
#define SHEAF_ICU_DATA_OF(major) SHEAF_ICU_DATA(major)

SHEAF_ICU_DATA_OF(U_ICU_VERSION_MAJOR_NUM);

// For each zone its name, a zero byte, the size of its file (4) and the file. An empty name ends them.
SHEAF_BUNDLE(sheaf_zones, "zones.dat");
extern "C" const char sheaf_zones[];

namespace {

namespace cctz = absl::time_internal::cctz;

constexpr std::string_view bundled_prefix = "bundled:";

std::optional<std::string_view> find_zone(std::string_view wanted) {
  for (const char* entry = sheaf_zones; *entry != '\0';) {
    const std::string_view name = entry;
    const char* size = entry + name.size() + 1;
    const std::string_view file(size + sizeof(std::uint32_t), sheaf::load<std::uint32_t>(size));
    if (name == wanted) return file;
    entry = file.data() + file.size();
  }
  return std::nullopt;
}

class BundledSource final : public cctz::ZoneInfoSource {
 public:
  explicit BundledSource(std::string_view file) : unread_(file) {}

  std::size_t Read(void* into, std::size_t size) override {
    const std::size_t count = unread_.copy(static_cast<char*>(into), size);
    unread_.remove_prefix(count);
    return count;
  }

  int Skip(std::size_t size) override {
    unread_.remove_prefix(std::min(size, unread_.size()));
    return 0;
  }

 private:
  std::string_view unread_;
};

std::unique_ptr<cctz::ZoneInfoSource> open_zone(
    const std::string& name, const std::function<std::unique_ptr<cctz::ZoneInfoSource>(const std::string&)>& usual) {
  const auto file = name.starts_with(bundled_prefix) ? find_zone(name.substr(bundled_prefix.size())) : std::nullopt;
  return file ? std::make_unique<BundledSource>(*file) : usual(name);
}

}  // namespace

// Abseil's own definition is weak, for programs to replace.
absl::time_internal::cctz_extension::ZoneInfoSourceFactory
    absl::time_internal::cctz_extension::zone_info_source_factory = open_zone;

namespace sheaf::query {

bool load_bundled_zone(std::string_view name, absl::TimeZone& zone) {
  return find_zone(name) && absl::LoadTimeZone(std::string(bundled_prefix).append(name), &zone);
}

}  // namespace sheaf::query
