// The public requests and results, for Python. python/ringside/ gives them their keywords and attributes.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <iostream>
#include <ringside/ringside.hpp>

namespace ringside::api {
namespace {

namespace py = pybind11;

/// One call of a command, which another thread may stop.
struct Call {
  Call(std::vector<std::string> words, std::string predict_cli, bool progress)
      : command_line{std::move(words)}, program{std::move(predict_cli)}, shows_progress{progress} {}

  std::vector<std::string> command_line;
  std::string program;
  bool shows_progress = false;
  std::atomic<bool> stop = false;
};

template <class Request, class... Bases>
auto add_command(py::module_& module, const char* name) {
  const auto run_unlocked = [](const Request& request, const Call& call) -> Result {
    const py::gil_scoped_release unlocked;
    return run(request, {.progress = call.shows_progress ? &std::cerr : nullptr,
                         .stop = &call.stop,
                         .command_line = call.command_line,
                         .program = call.program});
  };
  return py::class_<Request, Bases...>{module, name}.def(py::init()).def("run", run_unlocked);
}

/// Logs may hold any bytes, and those reach messages and results.
py::str text_of(const std::string& bytes) { return py::bytes{bytes}.attr("decode")("utf-8", "replace"); }

void add_results(py::module_& module) {
  static const py::handle error_type = py::exception<Error>{module, "Error"}.release();
  py::register_exception<Stopped>(module, "Stopped");
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
      PyErr_SetObject(error_type.ptr(), text_of(error.what()).ptr());
    }
  });
  const auto render = [](const Result& result, const std::string& format) {
    std::string text;
    {
      const py::gil_scoped_release unlocked;
      text = result.render(format);
    }
    return text_of(text);
  };
  py::class_<Result>{module, "Result"}.def("exit_status", &Result::exit_status).def("render", render);
  py::class_<Call>{module, "Call"}
      .def(py::init<std::vector<std::string>, std::string, bool>())
      .def("stop", [](Call& call) { call.stop = true; });
}

void add_shared_inputs(py::module_& module) {
  py::class_<Override>{module, "Override"}.def(py::init<std::string, std::string>());
  py::class_<Variation>{module, "Variation"}.def(py::init<std::string, std::vector<std::string>>());
  py::class_<Request>{module, "Request"}.def_readwrite("report", &Request::report);
  py::class_<ScenarioInput>{module, "ScenarioInput"}
      .def_readwrite("scenario", &ScenarioInput::scenario)
      .def_readwrite("set", &ScenarioInput::set)
      .def_readwrite("gpus", &ScenarioInput::gpus);
  py::class_<DataInput>{module, "DataInput"}
      .def_readwrite("data", &DataInput::data)
      .def_readwrite("collective", &DataInput::collective)
      .def_readwrite("ranks", &DataInput::ranks)
      .def_readwrite("nodes", &DataInput::nodes)
      .def_readwrite("run_hosts", &DataInput::run_hosts);
  py::class_<JudgeRequest, Request, ScenarioInput, DataInput>{module, "JudgeRequest"}
      .def_readwrite("calibration", &JudgeRequest::calibration)
      .def_readwrite("threshold", &JudgeRequest::threshold)
      .def_readwrite("since", &JudgeRequest::since);
}

void add_commands(py::module_& module) {
  add_command<PredictRequest, Request, ScenarioInput>(module, "PredictRequest")
      .def_readwrite("calibration", &PredictRequest::calibration)
      .def_readwrite("collective", &PredictRequest::collective)
      .def_readwrite("minbytes", &PredictRequest::minbytes)
      .def_readwrite("maxbytes", &PredictRequest::maxbytes)
      .def_readwrite("stepfactor", &PredictRequest::stepfactor)
      .def_readwrite("stepbytes", &PredictRequest::stepbytes)
      .def_readwrite("datatype", &PredictRequest::datatype)
      .def_readwrite("op", &PredictRequest::op)
      .def_readwrite("ngpus", &PredictRequest::ngpus)
      .def_readwrite("algorithm", &PredictRequest::algorithm)
      .def_readwrite("protocol", &PredictRequest::protocol)
      .def_readwrite("explain", &PredictRequest::explain)
      .def_readwrite("all_algorithms", &PredictRequest::all_algorithms)
      .def_readwrite("engine", &PredictRequest::engine)
      .def_readwrite("trace", &PredictRequest::trace)
      .def_readwrite("max_events", &PredictRequest::max_events)
      .def_readwrite("threads", &PredictRequest::threads);
  add_command<InitRequest, Request>(module, "InitRequest")
      .def_readwrite("files", &InitRequest::files)
      .def_readwrite("set", &InitRequest::set)
      .def_readwrite("gpus", &InitRequest::gpus)
      .def_readwrite("output", &InitRequest::output)
      .def_readwrite("sysfs", &InitRequest::sysfs);
  add_command<TopologyRequest, Request, ScenarioInput>(module, "TopologyRequest")
      .def_readwrite("route", &TopologyRequest::route);
  add_command<MeasureRequest, Request, ScenarioInput>(module, "MeasureRequest")
      .def_readwrite("backend", &MeasureRequest::backend)
      .def_readwrite("output", &MeasureRequest::output)
      .def_readwrite("plan", &MeasureRequest::plan)
      .def_readwrite("collective", &MeasureRequest::collective)
      .def_readwrite("algorithm", &MeasureRequest::algorithm)
      .def_readwrite("np", &MeasureRequest::np)
      .def_readwrite("hosts", &MeasureRequest::hosts)
      .def_readwrite("nodes", &MeasureRequest::nodes)
      .def_readwrite("per_node", &MeasureRequest::per_node)
      .def_readwrite("repeat", &MeasureRequest::repeat)
      .def_readwrite("rounds", &MeasureRequest::rounds)
      .def_readwrite("parallel", &MeasureRequest::parallel)
      .def_readwrite("timeout", &MeasureRequest::timeout)
      .def_readwrite("env", &MeasureRequest::env)
      .def_readwrite("launcher", &MeasureRequest::launcher)
      .def_readwrite("launcher_args", &MeasureRequest::launcher_args)
      .def_readwrite("worker", &MeasureRequest::worker)
      .def_readwrite("worker_options", &MeasureRequest::worker_options)
      .def_readwrite("dry_run", &MeasureRequest::dry_run)
      .def_readwrite("sbatch", &MeasureRequest::sbatch)
      .def_readwrite("tool", &MeasureRequest::tool)
      .def_readwrite("launcher_kind", &MeasureRequest::launcher_kind)
      .def_readwrite("switches", &MeasureRequest::switches)
      .def_readwrite("mpijob", &MeasureRequest::mpijob)
      .def_readwrite("image", &MeasureRequest::image)
      .def_readwrite("pod_template", &MeasureRequest::pod_template);
  add_command<ReadRequest, Request, DataInput>(module, "ReadRequest");
  add_command<CalibrateRequest, Request, ScenarioInput, DataInput>(module, "CalibrateRequest")
      .def_readwrite("output", &CalibrateRequest::output)
      .def_readwrite("no_correction", &CalibrateRequest::no_correction)
      .def_readwrite("previous", &CalibrateRequest::previous);
  add_command<CheckRequest, JudgeRequest>(module, "CheckRequest");
  add_command<CompareRequest, JudgeRequest>(module, "CompareRequest")
      .def_readwrite("false_alarms", &CompareRequest::false_alarms)
      .def_readwrite("accept_level", &CompareRequest::accept_level);
  add_command<LocateRequest, JudgeRequest>(module, "LocateRequest")
      .def_readwrite("false_alarms", &LocateRequest::false_alarms)
      .def_readwrite("hosts", &LocateRequest::hosts)
      .def_readwrite("switches", &LocateRequest::switches);
  add_command<AcceptRequest, LocateRequest>(module, "AcceptRequest")
      .def_readwrite("min_busbw", &AcceptRequest::min_busbw);
  add_command<TraceRequest, Request, ScenarioInput>(module, "TraceRequest")
      .def_readwrite("traces", &TraceRequest::traces)
      .def_readwrite("other_scenario", &TraceRequest::other_scenario)
      .def_readwrite("calibration", &TraceRequest::calibration)
      .def_readwrite("output", &TraceRequest::output)
      .def_readwrite("steps", &TraceRequest::steps)
      .def_readwrite("calls", &TraceRequest::calls)
      .def_readwrite("engine", &TraceRequest::engine)
      .def_readwrite("threads", &TraceRequest::threads);
  add_command<TuneRequest, MeasureRequest>(module, "TuneRequest")
      .def_readwrite("data", &TuneRequest::data)
      .def_readwrite("calibration", &TuneRequest::calibration)
      .def_readwrite("measure", &TuneRequest::measure)
      .def_readwrite("budget", &TuneRequest::budget)
      .def_readwrite("runs", &TuneRequest::runs);
  add_command<CapacityRequest, Request, ScenarioInput>(module, "CapacityRequest")
      .def_readwrite("calibration", &CapacityRequest::calibration)
      .def_readwrite("vary", &CapacityRequest::vary)
      .def_readwrite("goal", &CapacityRequest::goal)
      .def_readwrite("min_efficiency", &CapacityRequest::min_efficiency)
      .def_readwrite("max_days", &CapacityRequest::max_days)
      .def_readwrite("max_cost", &CapacityRequest::max_cost)
      .def_readwrite("other_scenarios", &CapacityRequest::other_scenarios)
      .def_readwrite("equal", &CapacityRequest::equal)
      .def_readwrite("layout", &CapacityRequest::layout)
      .def_readwrite("engine", &CapacityRequest::engine)
      .def_readwrite("threads", &CapacityRequest::threads);
  add_command<PresetsRequest, Request, ScenarioInput>(module, "PresetsRequest");
  add_command<ParametersRequest, Request, ScenarioInput>(module, "ParametersRequest")
      .def_readwrite("calibration", &ParametersRequest::calibration);
}

}  // namespace
}  // namespace ringside::api

// NOLINTNEXTLINE(readability-identifier-naming, modernize-*): pybind11's macro
PYBIND11_MODULE(_core, module) {
  module.attr("version") = ringside::api::version();
  ringside::api::add_results(module);
  ringside::api::add_shared_inputs(module);
  ringside::api::add_commands(module);
}
