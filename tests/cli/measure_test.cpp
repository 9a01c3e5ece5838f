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

std::string program_that_says(const Scratch& scratch, const std::string& name, const std::string& text) {
  std::string program = scratch.write(name, "#!/bin/sh\necho '" + text + "'\n");
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  return program;
}

TEST(Measure, SpeaksToOpenMpi) {
  EXPECT_THAT(command("--backend nccl --launcher absent --np 16 --hosts a,b -e 1G -x NCCL_DEBUG=INFO -- --mca x y"),
              AllOf(HasSubstr("NCCL_DEBUG=INFO absent -np 16 -H a:8,b:8 --map-by ppr:8:node --bind-to none"),
                    HasSubstr("-x NCCL_DEBUG"), EndsWith("--mca x y W --collective all_reduce -b 8 -f 2 -e 1G")));
  EXPECT_THAT(command("--backend nccl --launcher absent -np 2 -- -bind-to numa"), Not(HasSubstr("--bind-to none")));
}

TEST(Measure, SpeaksToSrunAndHydra) {
  EXPECT_THAT(command("--launcher srun --hosts n7", {example}), HasSubstr("--ntasks=4 --nodes=1"));
  EXPECT_THAT(
      command("--backend mpi --launcher srun --hosts n[1-2] --per-node 4"),
      HasSubstr("srun --ntasks=8 --nodes=2 --ntasks-per-node=4 --nodelist=n1,n2 --kill-on-bad-exit=1 --export=ALL W"));
  const Scratch scratch;
  const std::string hydra = program_that_says(scratch, "mpiexec", "HYDRA build details");
  EXPECT_THAT(command("--backend mpi --hosts a:2,b:2", {"--launcher", hydra}),
              HasSubstr("mpiexec -n 4 -hosts a,b -ppn 2 -bind-to core W"));
}

/// Sets variables of this process for as long as it lives.
class WithVariables {
 public:
  explicit WithVariables(std::map<std::string, std::string> variables) : variables_{std::move(variables)} {
    for (const auto& [name, value] : variables_) setenv(name.c_str(), value.c_str(), 1);
  }
  WithVariables(const WithVariables&) = delete;
  WithVariables& operator=(const WithVariables&) = delete;
  ~WithVariables() {
    for (const auto& [name, value] : variables_) unsetenv(name.c_str());
  }

 private:
  std::map<std::string, std::string> variables_;
};

TEST(Measure, SpeaksToCraysPalsAndToIntelMpi) {
  const Scratch scratch;
  const std::string expected = "mpiexec -n 8 --ppn 4 --hosts a,b --cpu-bind none W";
  EXPECT_THAT(command("--backend nccl --hosts a:4,b:4",
                      {"--launcher", program_that_says(scratch, "mpiexec", "mpiexec version 1.3.4 revision 2ba1")}),
              HasSubstr(expected));
  EXPECT_THAT(command("--backend nccl --hosts a:4,b:4 --launcher-kind pals"), HasSubstr(expected));
  EXPECT_THAT(
      command("--backend nccl --np 2 --per-node 1",
              {"--launcher", program_that_says(scratch, "mpirun", "Intel(R) MPI Library")}),
      AllOf(HasSubstr("I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=0 I_MPI_PIN=0 "), HasSubstr("mpirun -n 2 -ppn 1 W")));
}

TEST(Measure, AsksSrunForGpusOnlyOutsideOfAnAllocation) {
  const std::string job = "--backend nccl --launcher srun --nodes 2 --per-node 4";
  EXPECT_THAT(command(job + " -g 2"), HasSubstr("--export=ALL --cpu-bind=none --gpus-per-node=8 W"));
  EXPECT_THAT(command("--backend nccl --launcher srun"), HasSubstr("--gpus=1 W"));
  EXPECT_THAT(command(job + " -- --gres=gpu:4 --cpu-bind=ldoms"),
              HasSubstr("--export=ALL --gres=gpu:4 --cpu-bind=ldoms W"));
  const WithVariables allocation{{{"SLURM_JOB_ID", "7"}}};
  EXPECT_THAT(command(job), HasSubstr("--cpu-bind=none W"));
}

TEST(Measure, SendsTheVariablesOfEveryLibraryToOtherHosts) {
  const WithVariables site{{{"RCCL_A", "1"},
                            {"OFI_NCCL_A", "1"},
                            {"HSA_A", "1"},
                            {"UCC_A", "1"},
                            {"HCOLL_A", "1"},
                            {"CUDA_VISIBLE_DEVICES", "1"},
                            {"OTHER", "1"}}};
  const std::string line = command("--backend mpi --launcher absent --hosts a:3");
  for (const char* name : {"RCCL_A", "OFI_NCCL_A", "HSA_A", "UCC_A", "HCOLL_A", "CUDA_VISIBLE_DEVICES"})
    EXPECT_THAT(line, HasSubstr(std::string{"-x "} + name));
  EXPECT_THAT(line, AllOf(Not(HasSubstr("OTHER")), HasSubstr("-H a:3 --map-by ppr:3:node")));
}

TEST(Measure, JoinsTheSitesListOfVariablesWhereOpenMpiWouldRefuseItsOwn) {
  const Scratch scratch;
  const std::string mpirun = program_that_says(scratch, "mpirun", "mpirun (Open MPI) 4.1.4");
  std::ignore = program_that_says(scratch, "ompi_info", "mca:mca:base:param:mca_base_env_list:value:SITE=1");
  EXPECT_THAT(command("--backend mpi -x ZZ=1", {"--launcher", mpirun}),
              AllOf(HasSubstr("--mca mca_base_env_list 'SITE=1;"), HasSubstr("ZZ' W"), Not(HasSubstr(" -x "))));
}

TEST(Measure, SpeaksToOsuAndImbInSharesOfOneRank) {
  const std::string job = "--backend mpi --launcher srun --np 6 -b 1M -e 24M -n 7 --collective ";
  // A sixth of 1 MiB and of the last size, 16 MiB, each rounded down to a power of two.
  EXPECT_THAT(command(job + "alltoall --tool /site/osu_bcast"), EndsWith(" /site/osu_alltoall -m 131072:2097152 -i 7"));
  EXPECT_THAT(command(job + "reduce_scatter --tool osu"), EndsWith("osu_reduce_scatter -m 1048576:16777216 -i 7"));
  EXPECT_THAT(command(job + "all_gather --tool imb"),
              EndsWith("IMB-MPI1 -npmin 6 -msglog 17:21 -iter 7 -iter_policy off Allgather"));
  EXPECT_THAT(
      command(
          "--backend nccl --launcher srun --np 2 --tool /site/all_reduce_perf_mpi --collective reduce -r all -d bf16"),
      EndsWith("/site/reduce_perf_mpi -b 8 -e 8G -f 2 -d bfloat16 -r -1"));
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
      {"--backend mpi --plan accept", "needs the hosts"},
      {"--backend mpi --plan accept --hosts a --worker sh --launcher true", "give -o"},
      {"--backend mpi --tool nccl-tests", "does not measure mpi"},
      {"--backend mpi --tool ossu", "did you mean 'osu'"},
      {"--backend mpi --tool osu --dry-run --collective sendrecv", "has no test of sendrecv"},
      {"--backend mpi --image tests", "give --mpijob"},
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
