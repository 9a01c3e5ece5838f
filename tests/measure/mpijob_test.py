"""`measure --mpijob`: the manifests against Kubeflow's schema, and their script with a stand-in for kubectl."""

import subprocess
import sys
import unittest

from stand_ins.cluster import HERE, SHARED, StandInTest

try:
    import jsonschema
    import yaml
except ImportError as error:
    print(f"skipped: {error}; install python3-jsonschema and python3-yaml")
    sys.exit(77)

PLAN = ["measure", "cluster.toml", "--plan", "accept", "--hosts", "n[1-4]", "--mpijob", "jobs"]
TEMPLATE = """apiVersion: v1
kind: Pod
metadata:
  name: any
  annotations: {k8s.v1.cni.cncf.io/networks: "rdma, rdma"}
spec:
  tolerations: [{key: nvidia.com/gpu, operator: Exists}]
  hostIPC: yes
  volumes: [{name: keys, secret: {secretName: keys, defaultMode: 0400}}]
  containers:
  - name: worker
    image: tests:1
    env: [{name: NCCL_IB_GID_INDEX, value: "3"}, {name: "no", value: "null"}]
    resources: {limits: {rdma/ib: 2, cpu: 0.5}}
"""


def strictly(schema):
    """Kubernetes refuses unknown fields, where JSON Schema allows them."""
    if isinstance(schema, dict):
        schema = {key: strictly(value) for key, value in schema.items()}
        if schema.get("type") == "object" and "properties" in schema:
            schema.setdefault("additionalProperties", False)
    return schema


class Kubernetes(StandInTest):
    def jobs(self, *words):
        (self.folder / "pod.yaml").write_text(TEMPLATE)
        self.cli(*PLAN, *words)
        files = sorted(self.folder.glob("jobs/*.yaml"))
        return [job for file in files for job in yaml.safe_load_all(file.read_text())]

    def run_script(self, **env):
        self.be_as_fast_as_predicted()
        (self.tools / "kubectl").unlink(missing_ok=True)
        (self.tools / "kubectl").symlink_to(HERE / "kubectl")
        command = ["bash", "jobs/run.sh", "--namespace", "new"]
        return subprocess.run(command, cwd=self.folder, env=self.env | env, check=False).returncode

    def verdicts(self, status):
        result = self.result("accept", "cluster.toml", "jobs/logs", "--hosts", "n[1-4]", status=status)
        return {host["host"]: host["verdict"] for host in result["hosts"]}

    def test_the_manifests_fit_the_schema(self):
        if not SHARED.exists():
            self.skipTest("the reference folder is absent")
        definition = yaml.load((SHARED / "kubernetes/mpijob-crd.yaml").read_text(), yaml.CSafeLoader)
        (version,) = definition["spec"]["versions"]
        validator = jsonschema.Draft7Validator(strictly(version["schema"]["openAPIV3Schema"]))
        for index, words in enumerate((["--pod-template", "pod.yaml"], ["--image", "i", "--launcher-kind", "intel"])):
            for job in self.jobs(*words):
                self.assertEqual(job["apiVersion"], f"{definition['spec']['group']}/{version['name']}")
                validator.validate(job)
            (self.folder / "jobs").rename(self.folder / f"jobs{index}")
        job["spec"]["mpiReplicaSpecs"]["Worker"]["template"]["spec"]["nodeSelectors"] = {}
        self.assertFalse(validator.is_valid(job))

    def test_the_template_is_kept_and_completed(self):
        job = self.jobs("--pod-template", "pod.yaml", "-x", "NCCL_NOTE=$(HOME) it's")[4]
        launcher, worker = (job["spec"]["mpiReplicaSpecs"][role] for role in ("Launcher", "Worker"))
        pod = worker["template"]["spec"]
        self.assertEqual((worker["replicas"], job["spec"]["slotsPerWorker"], pod["hostIPC"]), (2, 2, True))
        self.assertEqual(pod["containers"][0]["resources"]["limits"], {"rdma/ib": 2, "cpu": "0.5", "nvidia.com/gpu": 2})
        self.assertEqual(pod["containers"][0]["env"][1], {"name": "no", "value": "null"})
        self.assertEqual(
            [pod["volumes"][0]["secret"]["defaultMode"], pod["volumes"][1]["emptyDir"]], [256, {"medium": "Memory"}]
        )
        (container,) = launcher["template"]["spec"]["containers"]
        self.assertNotIn("resources", container)
        self.assertRegex(
            container["command"][2], r"\$\$\(HOME\) it.*mpirun -np 4 --map-by ppr:2:node .*-x NCCL_IB_GID_INDEX"
        )

    def test_the_logs_are_judged_by_node(self):
        self.jobs("--image", "tests:1", "-x", "NCCL_NOTE=$(touch x) it's")
        self.assertEqual(self.run_script(NODE_FAULTS="n3=crash"), 1)
        self.assertEqual(self.verdicts(1), {"n1": "pass", "n2": "pass", "n3": "fail", "n4": "pass"})
        self.assertEqual({run["env"]["NCCL_NOTE"] for run in self.result("read", "jobs")["runs"]}, {"$(touch x) it's"})

    def test_a_node_that_gets_no_pod_is_not_tested_until_the_script_runs_again(self):
        self.jobs("--image", "tests:1")
        self.assertEqual(self.run_script(NODE_FAULTS="n3=unready"), 1)
        self.assertEqual(self.verdicts(3)["n3"], "not tested")
        self.assertEqual(self.run_script(), 0)
        self.assertEqual(set(self.verdicts(0).values()), {"pass"})

    def test_a_script_that_stops_between_rounds_leaves_no_pass(self):
        self.jobs("--image", "tests:1")
        self.assertEqual(self.run_script(REFUSED_ROUND="round-004.yaml"), 2)
        self.assertIn("run.sh was stopped", self.cli("check", "cluster.toml", "jobs/logs", status=3).stdout)
        self.assertEqual(self.run_script(), 0)
        self.assertEqual(set(self.verdicts(0).values()), {"pass"})

    def test_other_logs_need_the_list_of_pods(self):
        logs = self.folder / "logs"
        logs.mkdir()
        env = self.env | {"STAND_IN_HOSTS": "job-worker-0,job-worker-1", "STAND_IN_RANKS": "4"}
        (logs / "job.log").write_bytes(subprocess.check_output(["all_reduce_perf"], cwd=self.folder, env=env))
        (logs / "pods.txt").write_text(
            "NAME           READY   STATUS    RESTARTS     AGE   IP         NODE     NOMINATED NODE   READINESS GATES\n"
            "job-worker-0   1/1     Running   1 (2m ago)   9m    10.0.0.7   gpu-b    <none>           <none>\n"
            "job-worker-1   1/1     Running   0            9m    10.0.0.8   gpu-a    <none>           <none>\n"
        )
        self.assertEqual(self.result("read", "logs")["runs"][0]["hosts"], ["gpu-b", "gpu-a"])

    def test_mistakes_are_named(self):
        for template, message in (
            ("spec: {containers: [{name: w}]}", "give --image"),
            ("spec: [", "pod.yaml:2: is not valid YAML"),
            ("kind: Service", "has no list of containers"),
            ("containers: [{image: i, env: [{name: NCCL_A, value: 3}]}]", "values of variables in quotes"),
            ("containers: &a [{image: i, args: *a}]", "nests deeper"),
        ):
            (self.folder / "pod.yaml").write_text(template + "\n")
            self.assertIn(message, self.cli(*PLAN, "--pod-template", "pod.yaml", status=2).stderr)
        self.assertIn("no empty folder", self.cli(*PLAN[:-1], "tools", "--image", "i", status=2).stderr)


unittest.main()
