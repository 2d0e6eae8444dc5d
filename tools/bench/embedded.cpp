// Measures the embedded library beside SQLite, in alternation, and prints the figures. See docs/performance.md.
//   sheaf-embedded-bench [WORKLOAD...]
#include <fmt/format.h>
#include <sheaf/sheaf.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <future>
#include <mutex>
#include <random>
#include <span>

namespace {

using Clock = std::chrono::steady_clock;

constexpr int member_count = 100'000;
constexpr int rounds = 5;
constexpr std::chrono::milliseconds round_time(400);
constexpr std::size_t cache_bytes = std::size_t{256} << 20;

void require(bool holds, std::string_view problem) {
  if (!holds) throw std::runtime_error(std::string(problem));
}

// About 300 bytes, with a scattered key for the secondary index.
struct Member {
  explicit Member(int serial) : id(serial), user(static_cast<std::int64_t>(serial * 0x9E37'79B9'7F4A'7C15ULL >> 12)) {}

  sheaf::Document document() const {
    return {{"_id", id},  {"userid", user}, {"name", "a member"}, {"xp", 0},
            {"level", 1}, {"bio", bio},     {"active", true}};
  }

  std::string json() const {
    return fmt::format(R"({{"userid":{},"name":"a member","xp":0,"level":1,"bio":"{}","active":true}})", user, bio);
  }

  static inline const std::string bio = std::string(200, 'b');
  int id;
  std::int64_t user;
};

// One thread's way into a store. Each call is atomic, and throws unless it had its effect.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual void load() = 0;
  virtual void read(int id) = 0;
  virtual void insert(int id) = 0;
  virtual void increment(int id) = 0;
  virtual void transfer(int from, int to, int receipt) = 0;  // Two updates and an insert.
};

class SheafConnection final : public Connection {
 public:
  explicit SheafConnection(const sheaf::Client& client)
      : members_(client["bench"]["members"]), session_(client.start_session()) {}

  void load() override {
    members_.create_index({{"userid", 1}});
    std::vector<sheaf::Document> all;
    all.reserve(member_count);
    for (int id = 0; id < member_count; ++id) all.push_back(Member(id).document());
    members_.insert_many(all);
  }

  void read(int id) override { require(members_.find_one({{"_id", id}}).has_value(), "a member is missing"); }
  void insert(int id) override { members_.insert_one(Member(id).document()); }
  void increment(int id) override { add(sheaf::Scope::none(), id, 1); }

  void transfer(int from, int to, int receipt) override {
    session_.with_transaction([&](sheaf::Transaction& transaction) {
      add(transaction, from, -1);
      add(transaction, to, 1);
      members_.insert_one(transaction, Member(receipt).document());
    });
  }

 private:
  void add(sheaf::Scope scope, int id, int xp) {
    require(members_.update_one(scope, {{"_id", id}}, {{"$inc", {{"xp", xp}}}}).modified == 1, "no member changed");
  }

  sheaf::Collection members_;
  sheaf::Session session_;
};

// Its writers take turns by a mutex, which is faster than SQLite's own sleeping and trying again.
class SqliteConnection final : public Connection {
 public:
  SqliteConnection(const std::string& path, bool syncs, int threads) {
    sqlite3* opened = nullptr;
    sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    const std::string setup = fmt::format(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous={}; PRAGMA cache_size=-{};"
        "CREATE TABLE IF NOT EXISTS members(id INTEGER PRIMARY KEY, doc TEXT);"
        "CREATE INDEX IF NOT EXISTS userid ON members(json_extract(doc, '$.userid'))",
        syncs ? "FULL" : "NORMAL", cache_bytes / 1024 / threads);
    check(sqlite3_exec(opened, setup.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK);
    begin_ = prepare("BEGIN IMMEDIATE");
    commit_ = prepare("COMMIT");
    select_ = prepare("SELECT doc FROM members WHERE id = ?");
    insert_ = prepare("INSERT INTO members VALUES (?, ?)");
    update_ = prepare("UPDATE members SET doc = json_set(doc, '$.xp', json_extract(doc, '$.xp') + ?2) WHERE id = ?1");
  }

  void load() override {
    run(begin_);
    for (int id = 0; id < member_count; ++id) store(id);
    run(commit_);
  }

  void read(int id) override {
    sqlite3_bind_int(select_.get(), 1, id);
    check(sqlite3_step(select_.get()) == SQLITE_ROW);
    const std::string document(reinterpret_cast<const char*>(sqlite3_column_text(select_.get(), 0)));
    require(!document.empty(), "a member is missing");
    sqlite3_reset(select_.get());
  }

  void insert(int id) override {
    const std::lock_guard lock(writer);
    store(id);
  }

  void increment(int id) override {
    const std::lock_guard lock(writer);
    add(id, 1);
  }

  void transfer(int from, int to, int receipt) override {
    const std::lock_guard lock(writer);
    run(begin_);
    add(from, -1);
    add(to, 1);
    store(receipt);
    run(commit_);
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype([](sqlite3_stmt* done) { sqlite3_finalize(done); })>;

  void check(bool succeeded) const {
    if (!succeeded) throw std::runtime_error(sqlite3_errmsg(database_.get()));
  }

  Statement prepare(const char* text) const {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v3(database_.get(), text, -1, SQLITE_PREPARE_PERSISTENT, &prepared, nullptr) == SQLITE_OK);
    return Statement(prepared);
  }

  void run(const Statement& statement) const {
    check(sqlite3_step(statement.get()) == SQLITE_DONE);
    sqlite3_reset(statement.get());
  }

  void store(int id) const {
    const std::string json = Member(id).json();
    sqlite3_bind_int(insert_.get(), 1, id);
    sqlite3_bind_text(insert_.get(), 2, json.data(), static_cast<int>(json.size()), SQLITE_STATIC);
    run(insert_);
  }

  void add(int id, int xp) const {
    sqlite3_bind_int(update_.get(), 1, id);
    sqlite3_bind_int(update_.get(), 2, xp);
    run(update_);
    require(sqlite3_changes(database_.get()) == 1, "no member changed");
  }

  static inline std::mutex writer;
  std::unique_ptr<sqlite3, decltype([](sqlite3* done) { sqlite3_close(done); })> database_;
  Statement begin_, commit_, select_, insert_, update_;
};

enum class Operation { Read, Insert, Increment, Transfer };

struct Workload {
  std::string_view name;
  Operation operation;
  bool syncs;
  int threads;
};

constexpr Workload workloads[] = {
    {"read", Operation::Read, false, 1},
    {"insert", Operation::Insert, false, 1},
    {"inc", Operation::Increment, false, 1},
    {"transfer", Operation::Transfer, false, 1},
    {"insert-synced", Operation::Insert, true, 1},
    {"inc-synced", Operation::Increment, true, 1},
    {"transfer-synced", Operation::Transfer, true, 1},
    {"insert-synced-8", Operation::Insert, true, 8},
    {"inc-synced-8", Operation::Increment, true, 8},
    {"transfer-synced-8", Operation::Transfer, true, 8},
};

// One workload on one store.
struct Side {
  void step(Operation operation, Connection& connection, std::minstd_rand& random) {
    const auto id = static_cast<int>(random() % member_count);
    if (operation == Operation::Read) connection.read(id);
    if (operation == Operation::Insert) connection.insert(next_id++);
    if (operation == Operation::Increment) connection.increment(id);
    if (operation == Operation::Transfer) connection.transfer(id, static_cast<int>(random() % member_count), next_id++);
  }

  void run_round(Operation operation) {
    const Clock::time_point start = Clock::now();
    const auto work = [&](Connection* connection, std::size_t seed) {
      std::minstd_rand random(seed);
      double count = 0;
      for (; Clock::now() < start + round_time; ++count) step(operation, *connection, random);
      return count;
    };
    std::vector<std::future<double>> counts;
    counts.reserve(connections.size());
    for (const auto& each : connections)
      counts.push_back(std::async(std::launch::async, work, each.get(), ++last_seed));
    double total = 0;
    for (std::future<double>& count : counts) total += count.get();
    rates.push_back(total / std::chrono::duration<double>(Clock::now() - start).count());
  }

  double median_rate() {
    std::ranges::sort(rates);
    return rates[rates.size() / 2];
  }

  std::vector<std::unique_ptr<Connection>> connections;
  std::vector<double> rates;
  std::atomic<int> next_id = member_count;
  std::size_t last_seed = 0;
};

void measure(const Workload& workload, const std::filesystem::path& folder) {
  const sheaf::Client client = sheaf::open(folder / "sheaf", {.sync = workload.syncs, .cache_bytes = cache_bytes});
  Side sheaf;
  Side sqlite;
  for (int thread = 0; thread < workload.threads; ++thread) {
    sheaf.connections.push_back(std::make_unique<SheafConnection>(client));
    sqlite.connections.push_back(
        std::make_unique<SqliteConnection>(folder / "sqlite", workload.syncs, workload.threads));
  }
  for (Side* side : {&sheaf, &sqlite}) {
    side->connections.front()->load();
    for (int id = 0; id < member_count; ++id) side->connections.front()->read(id);  // Warms the cache.
  }
  ::sync();
  for (int round = 0; round < rounds; ++round) {
    for (Side* side : {&sheaf, &sqlite}) side->run_round(workload.operation);
  }
  fmt::print("{:18} {:7} {:11.0f} {:11.0f} {:7.2f}\n", workload.name, workload.threads, sheaf.median_rate(),
             sqlite.median_rate(), sheaf.median_rate() / sqlite.median_rate());
}

}  // namespace

int main(int argument_count, char** arguments) try {
  const std::vector<std::string_view> chosen(arguments + 1, arguments + argument_count);
  for (const std::string_view name : chosen) {
    require(std::ranges::count(workloads, name, &Workload::name) == 1, fmt::format("there is no workload {}", name));
  }
  const std::filesystem::path folder = std::filesystem::temp_directory_path() / fmt::format("sheaf-bench-{}", getpid());
  fmt::print("SQLite {}\n{:18} {:>7} {:>11} {:>11} {:>7}\n", sqlite3_libversion(), "workload", "threads", "ops/s",
             "SQLite", "ratio");
  for (const Workload& workload : workloads) {
    if (!chosen.empty() && std::ranges::count(chosen, workload.name) == 0) continue;
    measure(workload, folder);
    std::filesystem::remove_all(folder);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
