// Runs clang's front end, which has no C interface that yields LLVM IR. Every file comes from the
// caller, and nothing is written.

#include "clang/AST/Attr.h"
#include "clang/AST/DeclGroup.h"
#include "clang/Basic/DiagnosticOptions.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace llvm;

// Mirrored in mod.rs.
struct HostFile {
  const char *start; // Null when there is no such file.
  size_t length;     // A zero byte follows.
  uint64_t identity;
};
struct Host {
  void *state;
  HostFile (*open)(void *state, const char *path, size_t length);
  void (*log)(void *state, const char *text, size_t length);
};

namespace {

class OpenFile : public vfs::File {
  vfs::Status facts;
  StringRef text;

public:
  OpenFile(const Twine &path, HostFile file)
      : facts(path, {1, file.identity}, {}, 0, 0, file.length, sys::fs::file_type::regular_file,
              sys::fs::all_read),
        text(file.start, file.length) {}
  ErrorOr<vfs::Status> status() override { return facts; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &, int64_t, bool, bool) override {
    return MemoryBuffer::getMemBuffer(text, facts.getName());
  }
  std::error_code close() override { return {}; }
};

class HostFiles : public vfs::FileSystem {
  const Host &host;

public:
  explicit HostFiles(const Host &host) : host(host) {}
  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    std::string name = path.str();
    HostFile file = host.open(host.state, name.data(), name.size());
    if (!file.start)
      return std::errc::no_such_file_or_directory;
    return std::make_unique<OpenFile>(name, file);
  }
  // Clang opens files and asks only about folders. As every folder exists, the host hears of every
  // file that clang looks for.
  ErrorOr<vfs::Status> status(const Twine &path) override {
    return vfs::Status(path, {2, hash_value(path.str())}, {}, 0, 0, 0,
                       sys::fs::file_type::directory_file, sys::fs::all_read);
  }
  vfs::directory_iterator dir_begin(const Twine &, std::error_code &) override { return {}; }
  std::error_code setCurrentWorkingDirectory(const Twine &) override { return {}; }
  ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string("."); }
};

// Clang gives no body to a plain `inline` function that is also `noinline`.
class DropNoInline : public clang::ASTConsumer {
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl *declaration : group)
      if (auto *function = dyn_cast<clang::FunctionDecl>(declaration))
        if (function->isInlined() && !function->isStatic())
          function->dropAttr<clang::NoInlineAttr>();
    return true;
  }
};

class EmitModule : public clang::ASTFrontendAction {
  LLVMContext &context;
  clang::CodeGenerator *generator = nullptr;

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        StringRef) override {
    auto consumer = clang::CreateLLVMCodeGen(compiler, "program", context);
    generator = consumer.get();
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<DropNoInline>());
    consumers.push_back(std::move(consumer));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }
  void EndSourceFileAction() override { module = generator->ReleaseModule(); }

public:
  std::unique_ptr<Module> module;
  explicit EmitModule(LLVMContext &context) : context(context) {}
};

std::unique_ptr<Module> compile(LLVMContext &context, ArrayRef<const char *> arguments,
                                const Host &host, raw_ostream &log) {
  clang::CompilerInstance compiler;
  clang::DiagnosticOptions plain;
  clang::DiagnosticsEngine early(clang::DiagnosticIDs::create(), plain,
                                 new clang::TextDiagnosticPrinter(log, plain));
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments, early))
    return nullptr;
  compiler.setVirtualFileSystem(makeIntrusiveRefCnt<HostFiles>(host));
  compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log, compiler.getDiagnosticOpts()));
  compiler.setVerboseOutputStream(log);
  EmitModule action(context);
  return compiler.ExecuteAction(action) ? std::move(action.module) : nullptr;
}

} // namespace

// Takes the arguments of `clang -cc1`. Gives null if the source has errors.
extern "C" LLVMModuleRef scoria_clang(LLVMContextRef context, const char *const *arguments,
                                      size_t count, const Host *host) {
  std::string text;
  raw_string_ostream log(text);
  auto module = compile(*unwrap(context), {arguments, count}, *host, log);
  host->log(host->state, text.data(), text.size());
  return wrap(module.release());
}
