// Clang takes the place of nvcc's front end, of its device compiler and of the
// host compiler. ptxas and fatbinary run as nvcc would run them, and the plugin
// gives the object nvcc's symbol names, so it links with nvcc's own objects.

#include "nvcc/SourceCompiler.h"

#include "nvcc/ClangFlags.h"
#include "nvcc/Dependencies.h"
#include "nvcc/Tools.h"
#include "support/Digest.h"
#include "support/Files.h"
#include "support/Install.h"
#include "support/Subprocess.h"
#include "support/Text.h"
#include "toolkit/Toolkit.h"

#include <filesystem>

namespace proteus::nvcc {
namespace {

/// The first error that a failed step printed.
std::string firstError(const Words &Command, const ProgramOutput &Ran) {
  for (std::string_view Line : split(Ran.Output, '\n'))
    for (std::string_view Mark : {"error: ", "error   : ", "fatal   : "})
      if (Line.find(Mark) != std::string_view::npos) {
        // Build tools take any line with such a mark for a failure.
        std::string Text(Line);
        return Text.erase(Text.find(Mark), Mark.size());
      }
  return std::filesystem::path(Command[0]).filename().string() +
         " ended with status " + std::to_string(Ran.Status);
}

/// The installed files that decide what an object holds.
Words ownFiles() {
  return {installedPath("lib/libProteusPass.so"),
          installedPath("bin/proteus-nvcc")};
}

} // namespace

SourceCompiler::SourceCompiler(const Invocation &Call, const Options &Opts,
                               Words Nvcc, std::string Source,
                               std::string Scratch)
    : Call(Call), Opts(Opts), Nvcc(std::move(Nvcc)), Source(std::move(Source)),
      Scratch(std::move(Scratch)) {}

Words SourceCompiler::nvccCommand(const std::string &Object) const {
  Words Command = Nvcc + Call.select({Argument::Flag, Argument::CompileOnly});
  if (Call.Wanted != Goal::Objects)
    Command.emplace_back("-c");
  if (!Object.empty())
    Command += {"-o", Object};
  return Command += {"-x", "cu", Source};
}

Expected<Plan> SourceCompiler::plan(const std::string &Object) {
  Words Command = nvccCommand(Object) + Words{"--dryrun", "--keep"};
  if (Call.KeepFolder.empty())
    Command += {"--keep-dir", Scratch};
  Expected<ProgramOutput> Ran = runProgram(Command);
  NvccRefuses = !Ran || Ran->Status != 0;
  if (NvccRefuses)
    return Failure{"nvcc refuses the command line"};
  Expected<Plan> Steps = readPlan(Ran->Output, Source);
  if (Steps)
    if (Status Checked = checkFlags(*Steps); !Checked)
      return Checked.failure();
  return Steps;
}

Expected<Words> SourceCompiler::clangCommand(const Plan &Steps) const {
  Expected<std::string> Clang = findClang(Opts);
  if (!Clang)
    return Clang.failure();
  // The nvcc that was called may be a script, outside its toolkit.
  Expected<Toolkit> Kit = findToolkitOf(Nvcc[0], PROTEUS_CUDA_MAJOR);
  if (!Kit)
    Kit = findToolkitOf(Steps.Fatbinary[0], PROTEUS_CUDA_MAJOR);
  return Words{*Clang,
               "-D__PROTEUS_TOOLKIT=\"" + (Kit ? Kit->Root : "") + '"'} +
         commonFlags(Steps);
}

Status SourceCompiler::runStep(const Words &Command) {
  if (Call.Verbose || Call.DryRun) {
    Words Quoted;
    for (const std::string &Word : Command)
      Quoted.push_back(quoteForShell(Word));
    show("#$ " + join(Quoted, " ") + '\n');
  }
  if (Call.DryRun)
    return {};
  Expected<ProgramOutput> Ran = runProgram(Command);
  if (!Ran)
    return Ran.failure();
  Messages += Ran->Output;
  if (Ran->Status != 0)
    return Failure{firstError(Command, *Ran)};
  return {};
}

Status SourceCompiler::runClang(Words Command, bool SystemHeaders) {
  const std::string Rule = Scratch + "/read.d";
  // A rule that is asked of the host compiler is Clang's to write.
  if (!has(Command, "-MD") && !has(Command, "-MMD"))
    Command += {SystemHeaders ? "-MD" : "-MMD", "-MT", "object", "-MF", Rule};
  Status Ran = runStep(Command);
  if (Expected<std::string> Text = readFile(Rule))
    addPrerequisites(*Text, Read);
  return Ran;
}

Status SourceCompiler::compileWithClang(const Plan &Steps) {
  Expected<Words> Clang = clangCommand(Steps);
  if (!Clang)
    return Clang.failure();
  *Clang += {"-mllvm", "-proteus-payload-file=" + Scratch + "/payloads"};
  Messages = Steps.Warnings;

  for (const DevicePlan &Device : Steps.Devices) {
    if (Status Ran = runClang(*Clang + deviceFlags(Steps, Device) +
                                  Words{"-S", "-o", Device.Ptx},
                              Call.SystemDependencies);
        !Ran)
      return Ran;
    for (const Words &Ptxas : Device.Ptxas)
      if (Status Ran = runStep(Ptxas); !Ran)
        return Ran;
  }
  if (Status Ran = runStep(Steps.Fatbinary); !Ran)
    return Ran;
  if (Status Ran =
          runClang(*Clang + hostFlags(Steps) +
                       Words{"-Xclang", "-fcuda-include-gpubinary", "-Xclang",
                             Steps.Fatbin, "-c", "-o", Steps.Object},
                   Call.SystemDependencies);
      !Ran)
    return Ran;

  if (Steps.DependencyFile.empty() || Call.DryRun)
    return {};
  const std::string &Target =
      Call.DependencyTarget.empty() ? Steps.Object : Call.DependencyTarget;
  return writeFile(Steps.DependencyFile,
                   formatRule(Target, Read + ownFiles(), Call.PhonyTargets));
}

int SourceCompiler::fallBack(const std::string &Object, const Failure &Why) {
  if (Opts.Strict && !NvccRefuses) {
    show(Messages);
    say("error",
        Source + " needs nvcc, which PROTEUS_STRICT forbids: " + Why.Message);
    return 1;
  }
  // If nvcc fails too, the code is wrong, and its errors are the only ones.
  int Status = runAttached(nvccCommand(Object));
  if (Status == 0)
    say("note", Source +
                    " was compiled by nvcc, so its kernels will not be "
                    "specialized: " +
                    Why.Message);
  return Status;
}

int SourceCompiler::compile(const std::string &Object) {
  Expected<Plan> Steps = plan(Object);
  if (!Steps)
    return fallBack(Object, Steps.failure());
  if (Status Compiled = compileWithClang(*Steps); !Compiled)
    return fallBack(Object, Compiled.failure());

  // The compilers warn about different things, and a build that forbids
  // warnings was made clean for nvcc's.
  if (forbidsWarnings(*Steps) &&
      Messages.find("warning: ") != std::string::npos) {
    Expected<ProgramOutput> Verdict =
        runProgram(Nvcc + Call.select({Argument::Flag}) +
                   (Call.Wanted == Goal::Objects ? Words{} : Words{"-c"}) +
                   Words{"-o", Scratch + "/verdict.o", "-x", "cu", Source});
    if (Verdict && Verdict->Status != 0) {
      std::error_code Ignored;
      std::filesystem::remove(Steps->Object, Ignored);
      show(Verdict->Output);
      return Verdict->Status;
    }
  }
  show(Messages);
  return 0;
}

std::string SourceCompiler::fingerprint() {
  // Whatever fails here fails in the compile too, which then uses nvcc.
  if (Expected<Plan> Steps = plan(Scratch + "/unused.o"))
    if (Expected<Words> Clang = clangCommand(*Steps)) {
      Read.push_back(Clang->front());
      *Clang += {"-E", "-o", "/dev/null"};
      for (const DevicePlan &Device : Steps->Devices)
        (void)runClang(*Clang + deviceFlags(*Steps, Device), true);
      (void)runClang(*Clang + hostFlags(*Steps), true);
    }

  // A cache hashes this text, and later checks the files that it marks.
  std::string Markers, Digests = Opts.Strict ? "strict" : "";
  for (const std::string &File : Read + ownFiles())
    if (Expected<std::string> Bytes = readFile(File)) {
      Markers += "# 1 \"" + File + "\"\n";
      Digests += toHex(sha256(*Bytes));
    }
  return Markers + "#pragma proteus " + toHex(sha256(Digests)) + '\n';
}

} // namespace proteus::nvcc
