#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "tests/support/command.hpp"

namespace ringside {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

Outcome measure(std::string_view line, const std::vector<std::string>& first = {}) {
  std::vector<std::string> words{"measure"};
  words.insert(words.end(), first.begin(), first.end());
  for (const std::string_view word : split(line, " ")) words.emplace_back(word);
  return run_cli(words);
}

nlohmann::json planned_launches(std::string_view line, std::vector<std::string> first = {}) {
  first.insert(first.end(), {"--dry-run", "--format", "json", "--worker", "W"});
  const Outcome outcome = measure(line, first);
  EXPECT_EQ(outcome.err, "");
  return nlohmann::json::parse(outcome.out)["launches"];
}

std::string command(std::string_view line, std::vector<std::string> first = {}) {
  return planned_launches(line, std::move(first)).at(0)["command"];
}

TEST(Measure, SpeaksToOpenMpi) {
  EXPECT_THAT(command("--backend nccl --launcher absent --np 16 --hosts a,b -e 1G -x NCCL_DEBUG=INFO -- --mca x y"),
              AllOf(HasSubstr("NCCL_DEBUG=INFO absent -np 16 -H a:8,b:8 --map-by ppr:8:node --bind-to none"),
                    HasSubstr("-x NCCL_DEBUG"), EndsWith("--mca x y W --collective all_reduce -b 8 -f 2 -e 1G")));
  EXPECT_THAT(command("--backend nccl --launcher absent -np 2 -- -bind-to numa"), Not(HasSubstr("--bind-to none")));
}

TEST(Measure, SpeaksToSrunAndHydra) {
  EXPECT_THAT(command("--launcher srun --hosts n7", {example}), HasSubstr("--ntasks=4 --nodes=1"));
  EXPECT_THAT(command("--backend mpi --launcher srun --hosts n[1-2] --per-node 4"),
              HasSubstr("srun --ntasks=8 --nodes=2 --ntasks-per-node=4 --nodelist=n1,n2 --kill-on-bad-exit=1 W"));
  const Scratch scratch;
  const std::string hydra = scratch.write("mpiexec", "#!/bin/sh\necho HYDRA build details\n");
  std::filesystem::permissions(hydra, std::filesystem::perms::owner_all);
  EXPECT_THAT(command("--backend mpi --hosts a:2,b:2", {"--launcher", hydra}),
              HasSubstr("mpiexec -n 4 -hosts a,b -ppn 2 W"));
}

TEST(Measure, NeedsNoLauncherForTheGpusOfThisHost) {
  EXPECT_EQ(command("--backend nccl"), "W --collective all_reduce -b 8 -e 8G -f 2 -g all");
}

TEST(Measure, TakesTheJobFromAScenarioUnderTheOptions) {
  EXPECT_THAT(command("--launcher srun --set job.algorithm=tree --set job.gpus_per_thread=2 -b 1M", {example}),
              AllOf(HasSubstr("NCCL_ALGO=Tree srun --ntasks=4 --nodes=2 --ntasks-per-node=2"), HasSubstr("-b 1M"),
                    HasSubstr("-g 2")));
}

TEST(Measure, MovesTheOtherEndOfItsDefaultSizes) {
  EXPECT_THAT(command("--backend mpi --np 1 -b 64M"), EndsWith("-e 67108864 -f 2 -b 64M"));
  EXPECT_THAT(command("--backend mpi --np 1 -e 4"), EndsWith("-b 4 -f 2 -e 4"));
}

TEST(Measure, QuotesWhatAShellWouldTakeApart) {
  EXPECT_THAT(command("--backend mpi --launcher srun", {"-x", "A=it's $(x)", "--launcher-arg", "--comment=a b;"}),
              AllOf(HasSubstr(R"(A='it'\''s $(x)' srun)"), HasSubstr(" '--comment=a b;' W")));
}

TEST(Measure, PlansPairsInRoundsThatLoadTheNetwork) {
  const auto plan =
      planned_launches("--backend nccl --launcher srun --plan pairs --hosts n[1-10] --per-node 8 --parallel 3");
  // Four rounds of five pairs, each in two parts.
  EXPECT_EQ(plan.size(), 20);
  EXPECT_EQ(plan.back()["round"], 8);
  EXPECT_THAT(plan[0]["command"].get<std::string>(),
              AllOf(HasSubstr("NCCL_MNNVL_ENABLE=0 srun --ntasks=16 --nodes=2"), HasSubstr("--collective alltoall")));
}

TEST(Measure, PlansCalibrationOnOneTwoFourAndAllNodes) {
  std::map<std::string, std::vector<int>> processes;
  for (const auto& launch :
       planned_launches("--backend nccl --launcher srun --plan calibration --nodes 16 --per-node 8"))
    processes[launch["test"]].push_back(launch["processes"]);
  EXPECT_THAT(processes["overhead"], ElementsAre(8));
  EXPECT_THAT(processes["all_reduce"], ElementsAre(8, 16, 32, 128));
  EXPECT_THAT(processes["sendrecv"], ElementsAre(8, 16));
}

TEST(Measure, WritesABatchScriptThatRepeatsTheCommand) {
  const Scratch scratch;
  const std::string file = scratch.path("job.sh");
  ASSERT_EQ(
      measure("--backend nccl --plan pairs --nodes 4 --per-node 8 -o pairs.json -- --mpi=pmix", {"--sbatch", file})
          .status,
      0);
  std::ostringstream script;
  script << std::ifstream{file}.rdbuf();
  // Three rounds of 20 s, with two minutes each to start.
  EXPECT_THAT(
      script.str(),
      AllOf(HasSubstr("#SBATCH --nodes=4\n#SBATCH --ntasks-per-node=8\n#SBATCH --gpus-per-node=8\n#SBATCH --time=7\n"),
            EndsWith(" measure --launcher srun --backend nccl --plan pairs --nodes 4 --per-node 8 -o pairs.json -- "
                     "--mpi=pmix\n")));
}

TEST(Measure, RefusesBeforeItLaunches) {
  const Scratch scratch;
  const std::string log = scratch.write("old.log", "# nThread 1");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "say what to measure"},
      {"--backend mpi --np 3 --hosts a,b", "does not fill 2 nodes evenly"},
      {"--backend mpi --plan pairs", "needs two hosts"},
      {"--backend mpi -G 2", "cannot apply to MPI"},
      {"--backend mpi --algorithm tree", "cannot be forced for all_reduce"},
      {"--backend mpi --timeout soon", "no time limit"},
      {"--backend mpi -x a;b=1", "no variable's name"},
      {"--backend mpi --worker sh --launcher absent", "'absent' is not on PATH"},
      {"--backend mpi --worker sh --launcher true --nodes 2", "name them with --hosts"},
      {"--backend mpi -o /absent/run.json", "cannot write"},
      {"--backend mpi -o " + log, "give a new name"},
      {"--backend mpi --sbatch " + log, "give a new name"}};
  for (const auto& [line, message] : cases) {
    const Outcome outcome = measure(line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace ringside
