#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "render/format.hpp"

namespace ringside {

std::string render_junit(const Judgement& judgement) {
  using Outcome = TestCase::Outcome;
  pugi::xml_document xml;
  pugi::xml_node suite = xml.append_child("testsuites").append_child("testsuite");
  suite.append_attribute("name") = judgement.name.c_str();
  suite.append_attribute("tests") = judgement.cases.size();
  suite.append_attribute("failures") = std::ranges::count(judgement.cases, Outcome::failure, &TestCase::outcome);
  suite.append_attribute("errors") = std::ranges::count(judgement.cases, Outcome::error, &TestCase::outcome);
  suite.append_attribute("skipped") = std::ranges::count(judgement.cases, Outcome::skipped, &TestCase::outcome);
  for (const TestCase& each : judgement.cases) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = judgement.name.c_str();
    test.append_attribute("name") = printable(each.name).c_str();
    if (each.lines.empty()) continue;
    pugi::xml_node detail =
        test.append_child(std::array{"system-out", "skipped", "error", "failure"}.at(static_cast<int>(each.outcome)));
    if (each.outcome != Outcome::passed) detail.append_attribute("message") = printable(each.lines.front()).c_str();
    std::string text;
    for (const std::string& line : each.lines) text += printable(line) + "\n";
    detail.text() = text.c_str();
  }
  std::ostringstream out;
  xml.save(out, "  ");
  return out.str();
}

}  // namespace ringside
