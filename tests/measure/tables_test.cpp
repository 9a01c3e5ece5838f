#include <gmock/gmock.h>

#include "tests/support/case.hpp"
#include "tests/support/logs.hpp"

namespace ringside {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::string refusal(const std::string& text) {
  return error_of([&] { std::ignore = read_text(text); });
}

std::string csv(const std::string& rows) { return "collective,nodes,ranks,size_bytes,time_us\n" + rows; }

TEST(Csv, SpreadsheetsGiveTheCleanResult) {
  for (const std::string& text :
       {csv("all_reduce,2,4,1024,12.5\nall_reduce,2,4,1048576,1234.5\n"),
        csv("AllReduce,2.0,4,\"1,024\",12.5\n,,,,\nall_reduce_perf,2,4,1.048576E+06,\"1,234.5\""),
        std::string{"\xEF\xBB\xBF"
                    "Baseline;;\r\n\r\nTime_US;Size "
                    "Bytes;note;RANKS;Nodes;Collective\r\n12,5;1.024;\"a;\r\n\"\"b\";4;2;all_reduce\r\n1.234,5;1 048 "
                    "576;;4;2;all_reduce\r\n"},
        csv("all_reduce,2,4,1024,12.5\n") + csv("all_reduce,2,4,1048576,1234.5\n")}) {
    std::string points;
    for (const Observation& run : read_text(text).runs) {
      EXPECT_EQ(shape_of(run), "all_reduce 2x4 ok") << text;
      points += points_of(run) + " ";
    }
    EXPECT_EQ(points, "1024:12.5 1048576:1234.5 ") << text;
  }
}

TEST(Csv, WhatCannotBeReadNamesItsLineAndCause) {
  EXPECT_THAT(refusal(csv("all_reduce,2,4,1024,12,5\n")), HasSubstr("input:2: this row has 6 fields"));
  EXPECT_THAT(refusal(csv("all_reduce,2,4,1.07E+09,12\n")), HasSubstr("a spreadsheet has rounded"));
  EXPECT_THAT(refusal(csv("all_reduce,2,4,1024,\"1,234\"\n")), HasSubstr("could be 1234 or 1.234"));
  EXPECT_THAT(refusal(csv("all_reduce,2,4,1024,0\n")), HasSubstr("give a time above 0"));
  EXPECT_THAT(refusal(csv("all_reduce,2,4,1024,nan\n")), HasSubstr("time_us is 'nan'"));
  EXPECT_THAT(refusal(csv("all_reduce,8,4,1024,1\n")), HasSubstr("ranks counts those of all nodes"));
  EXPECT_THAT(refusal(csv(",2,4,1024,1\n")), HasSubstr("collective is empty"));
  EXPECT_THAT(refusal(csv("all_reduce,2,4,1024,\"1\n")), HasSubstr("never closes"));
  EXPECT_THAT(refusal("collective,nodes,ranks,size_bytes,duration\nall_reduce,2,4,8,1\n"), HasSubstr("lacks time_us"));
  EXPECT_THAT(refusal({"\xFF\xFE"
                       "c\0o\0",
                       6}),
              HasSubstr("not UTF-8"));
}

TEST(Csv, RowsAreSortedIntoLaunches) {
  EXPECT_EQ(read_text(csv("reduce,1,2,8,1\nreduce,1,2,16,1\nreduce,1,2,8,2\nreduce,1,2,16,2\n")).runs.size(), 2);
  const Data data = read_text(
      "run,status,hosts,env,collective,nodes,ranks,size_bytes,time_us\n"
      "a,OK,ash;elm,NCCL_ALGO=allreduce:tree;ring;NCCL_PROTO=LL;AWS_SECRET=x,reduce,2,2,8,1\n"
      "b,,,,reduce,2,2,8,1\nb,node died,,,reduce,2,2,16,\n");
  ASSERT_EQ(data.runs.size(), 2);
  EXPECT_THAT(data.runs[0].hosts, ElementsAre("ash", "elm"));
  EXPECT_THAT(data.runs[0].env, ElementsAre(Pair("NCCL_ALGO", "allreduce:tree;ring"), Pair("NCCL_PROTO", "LL")));
  EXPECT_EQ(data.runs[1].status, Status::failed);
  EXPECT_THAT(data.runs[1].problem, HasSubstr("node died"));
}

constexpr std::string_view nccl_json =
    R"({"version":3,"start_time":"2026-01-31 10:00:00","args":["/opt/all_reduce_perf","-g","2"],)"
    R"("env":["HF_TOKEN=secret","NCCL_ALGO=Ring","NCCL_PLUGIN_API_KEY=secret","OMPI_MCA_orte_precondition_transports=secret"],)"
    R"("nccl_version":22809,"config":{"nthreads":1,"ngpus":2,"graph":0,"blocking_collectives":"false","devices":[)"
    R"({"rank":0,"group":0,"hostname":"ash","device_info":"NVIDIA H200"},{"rank":1,"group":0,"hostname":"elm","device_info":"NVIDIA H200"}]},)"
    R"("results":[{"size":4000000,"count":1000000,"type":"float","redop":"sum","root":"    -1",)"
    R"("out_of_place":{"time":100.0,"alg_bw":40.0,"bus_bw":60.0,"nwrong":0.0},"in_place":{"time":200.0,"alg_bw":20.0,"bus_bw":30.0,"nwrong":null}}],)"
    R"("out_of_bounds":{"count":0,"okay":"true"},"errors":[""]})";

TEST(NcclJson, CountsEveryGpuOfAProcessAndKeepsNoSecret) {
  const Observation run = only_run(std::string{nccl_json});
  EXPECT_EQ(shape_of(run) + " " + points_of(run), "all_reduce 2x4 ok 4000000:100");
  EXPECT_EQ(run.nccl, "2.28.9");
  EXPECT_EQ(run.gpus_per_thread, 2);
  EXPECT_THAT(run.env, ElementsAre(Pair("NCCL_ALGO", "Ring")));
}

TEST(NcclJson, DamageIsSeen) {
  EXPECT_EQ(only_run(replaced(nccl_json, R"("nwrong":0.0)", R"("nwrong":7.0)")).status, Status::wrong_results);
  EXPECT_EQ(only_run(replaced(replaced(nccl_json, R"([""])", R"(["unhandled cuda error"])"), "out_of_bounds", "other"))
                .status,
            Status::crashed);
  for (std::size_t length = nccl_json.find(R"("env")"); length < nccl_json.find(R"(},"errors)"); ++length) {
    const Observation run = only_run(std::string{nccl_json.substr(0, length)});
    EXPECT_EQ(run.status, Status::truncated) << length;
    EXPECT_THAT(run.problem, testing::Not(HasSubstr("secret")));
  }
}

TEST(NcclJson, JoinedFilesAreAllReadAndInvalidTextIsNamed) {
  EXPECT_EQ(read_text(std::string{nccl_json} + "\n" + std::string{nccl_json}).runs.size(), 2);
  EXPECT_THAT(only_run(replaced(nccl_json, "Ring", "Ri\nng")).problem, HasSubstr("not valid JSON at byte"));
  EXPECT_THAT(refusal(R"({"schema":2,"runs":[{"id":1}]})"), HasSubstr("found no run"));
}

TEST(OwnJson, TakesTheFixedKeysAloneAndRefusesWhatIsBroken) {
  const std::string text =
      R"({"schema":1,"runs":[{"tool":"x","collective":"reduce","nodes":1,"ranks":2,"hosts":[],"status":"ok","points":[{"size_bytes":8,"time_us":2.5}]}]})";
  EXPECT_EQ(shape_of(only_run(text)) + " " + points_of(only_run(text)), "reduce 1x2 ok 8:2.5");
  EXPECT_THAT(refusal(replaced(text, R"("schema":1)", R"("schema":2)")), HasSubstr("newer predict-cli"));
  EXPECT_THAT(refusal(replaced(text, "2.5", "-1")), HasSubstr("runs[0]: the point"));
  EXPECT_THAT(refusal("```json\n" + text + "\n```\n"), HasSubstr("other text stands before its JSON"));
  EXPECT_THAT(refusal(text.substr(0, text.size() - 9)), HasSubstr("not whole"));
  EXPECT_THAT(refusal(R"({"schema":1,"runs":)" + std::string(100'000, '[')), HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace ringside
