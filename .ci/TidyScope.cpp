// A clang-tidy plugin that makes it several times faster on files that include
// LLVM's or the C++ library's headers.
//
// clang-tidy reports nothing in system headers, yet the first check that asks
// for a node's parent makes it walk all of them. This check reports nothing
// itself, and restricts such walks to the declarations outside system headers.

#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"

using namespace clang;

namespace {

class ScopeCheck : public tidy::ClangTidyCheck {
public:
  using ClangTidyCheck::ClangTidyCheck;

  void registerMatchers(ast_matchers::MatchFinder *Finder) override {
    Finder->addMatcher(ast_matchers::translationUnitDecl(), this);
  }

  void check(const ast_matchers::MatchFinder::MatchResult &Match) override {
    std::vector<Decl *> Ours;
    for (Decl *D : Match.Context->getTranslationUnitDecl()->decls())
      if (D->getLocation().isValid() &&
          !Match.SourceManager->isInSystemHeader(D->getLocation()))
        Ours.push_back(D);
    Match.Context->setTraversalScope(Ours);
  }
};

class ScopeModule : public tidy::ClangTidyModule {
public:
  void addCheckFactories(tidy::ClangTidyCheckFactories &Factories) override {
    Factories.registerCheck<ScopeCheck>("proteus-scope");
  }
};

const tidy::ClangTidyModuleRegistry::Add<ScopeModule>
    Registration("proteus", "Keeps checks out of system headers.");

} // namespace
