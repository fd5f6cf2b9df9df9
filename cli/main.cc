#include <arrow/scalar.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iostream>
#include <thread>

#include "options.h"

namespace silt::cli {
namespace {

// The first Ctrl-C cancels the running statement, which then removes its files. A second one
// ends the process. Construct it before any other thread starts.
class InterruptWatcher {
 public:
  explicit InterruptWatcher(Session& session) {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    thread_ = std::jthread([this, &session](const std::stop_token& stop) {
      for (int signal = 0; sigwait(&signals_, &signal) == 0 && !stop.stop_requested();) {
        if (interrupted_.exchange(true)) _exit(128 + SIGINT);
        session.Cancel();
      }
    });
  }

  ~InterruptWatcher() {
    thread_.request_stop();
    pthread_kill(thread_.native_handle(), SIGINT);
  }

  bool interrupted() const { return interrupted_; }

 private:
  sigset_t signals_{};
  std::atomic<bool> interrupted_ = false;
  std::jthread thread_;
};

// Nothing, with a message, if the script cannot be read.
std::optional<std::string> ReadScript(const Options& options) {
  if (options.command) return options.command;
  std::ifstream file;
  if (options.file) {
    file.open(*options.file, std::ios::binary);
  } else if (isatty(STDIN_FILENO)) {
    std::cerr << "Reading statements until Ctrl-D. See silt --help.\n";
  }
  std::istream& in = options.file ? file : std::cin;
  std::string script;
  for (char block[1 << 16]; in.read(block, sizeof block).gcount() > 0;)
    script.append(block, in.gcount());
  if (!in.eof()) {
    std::cerr << "Cannot read " << options.file.value_or("standard input") << ": "
              << std::strerror(errno) << '\n';
    return std::nullopt;
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return script.starts_with(kByteOrderMark) ? script.substr(kByteOrderMark.size()) : script;
}

void Run(const Options& options, const std::string& script) {
  StatementInputs inputs;
  for (const auto& [name, text] : options.parameters)
    inputs.parameters[name] = arrow::MakeScalar(text);
  Session session(options.session);
  const InterruptWatcher watcher(session);
  session.RunScript(script, inputs, [&](const Result& result) {
    for (const std::string& notice : result.notices) std::cerr << "Notice: " << notice << '\n';
    PrintResult(result, options.format, std::cout);
    if (!std::cout.flush())
      throw Error("OUTPUT_ERROR", "The result could not be written to standard output.");
    if (watcher.interrupted())
      throw Error("OPERATION_CANCELED",
                  "The script was interrupted after a statement had finished.");
  });
}

int Main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  const std::variant<Options, int> parsed = ParseOptions(argc, argv);
  if (const int* code = std::get_if<int>(&parsed)) return *code;
  const std::optional<std::string> script = ReadScript(std::get<Options>(parsed));
  if (!script) return kExitUsage;
  try {
    Run(std::get<Options>(parsed), *script);
    return 0;
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "[INTERNAL_ERROR] " << error.what() << '\n';
  }
  return kExitFailure;
}

}  // namespace
}  // namespace silt::cli

int main(int argc, char** argv) { return silt::cli::Main(argc, argv); }
