#include "model/alike_hosts.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/support/case.hpp"

namespace ringside {
namespace {

using testing::ElementsAre;

/// Eight hosts, two a leaf and two leaves a pod.
std::string named_tree(const std::string& more = "") {
  return hosts(8, "H100", 2, "hosts = 'h[0-7]'") + nics(2, 400) + "oversubscription = [8, 4]\n" +
         "tree = {a = 'h[0-1]', b = 'h[2-3]', c = 'h[4-5]', d = 'h[6-7]', p = 'a,b', q = 'c,d', top = 'p,q'}\n" + more;
}

TEST(AlikeHosts, PairsAreAlikeIfTheyMeetAtTheSameTier) {
  AlikeHosts alike{Case{named_tree()}.scenario.asked.cluster};
  for (const std::vector<int>& first : {std::vector{0, 1}, {0, 2}, {0, 4}}) EXPECT_EQ(alike.first_like(first), first);
  EXPECT_THAT(alike.first_like({6, 7}), ElementsAre(0, 1));
  EXPECT_THAT(alike.first_like({5, 6}), ElementsAre(0, 2));
  EXPECT_THAT(alike.first_like({3, 7}), ElementsAre(0, 4));
}

TEST(AlikeHosts, AFaultOnAHostOrOnTheWayTellsAPairApart) {
  AlikeHosts alike{
      Case{named_tree("[[fault]]\nlink = 'h7/nic0'\nefficiency = 0.5\n[[fault]]\nlink = 'c-q'\nefficiency = 0.5\n")}
          .scenario.asked.cluster};
  for (const std::vector<int>& pair : {std::vector{0, 1}, {0, 2}, {6, 7}, {4, 6}})
    EXPECT_EQ(alike.first_like(pair), pair);
  EXPECT_THAT(alike.first_like({4, 5}), ElementsAre(0, 1));
}

TEST(AlikeHosts, TheFirstLikeListGivesTheSameTimes) {
  const std::string named = hosts(8, "H100", 2, "hosts = 'h[0-7]'") + nics(2, 400);
  const std::string slow_host = "[[fault]]\nlink = 'h5/nic1'\nefficiency = 0.3\n";
  std::mt19937 random{static_cast<unsigned>(named.size())};
  int shared = 0;
  const std::vector<std::string> clusters{
      named_tree(slow_host), named + "nodes_per_leaf = 2\noversubscription = 4\n",
      named + "topology = 'torus'\ndimensions = [4, 2]\nlink_rate = '50 Gb/s'\n" + slow_host};
  for (const std::string& cluster : clusters) {
    AlikeHosts alike{Case{cluster}.scenario.asked.cluster};
    for (int draw = 0; draw < 16; ++draw) {
      const int first = static_cast<int>(random() % 8);
      const std::vector<int> pair{first, (first + 1 + static_cast<int>(random() % 7)) % 8};
      const std::vector<int> like = alike.first_like(pair);
      if (like == pair) continue;
      ++shared;
      Case own{cluster + job(fmt::format("hosts = 'h{},h{}'", pair[0], pair[1]))};
      Case other{cluster + job(fmt::format("hosts = 'h{},h{}'", like[0], like[1]))};
      for (const Collective collective : {Collective::all_reduce, Collective::broadcast, Collective::alltoall})
        EXPECT_DOUBLE_EQ(own.busbw(gigabyte, collective), other.busbw(gigabyte, collective)) << cluster;
    }
  }
  EXPECT_GT(shared, 10);
}

}  // namespace

}  // namespace ringside
