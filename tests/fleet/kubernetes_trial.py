"""The manifests, against a real API server, controller manager and scheduler. There is no kubelet:
the nodes are only objects, and no pod runs."""
import json
import subprocess
import unittest

from harness import SOURCE, SystemTest, wait_until

SERVER = "https://127.0.0.1:6443"


class Manifests(SystemTest):
    def serve(self, *words):
        with (self.tmp / f"{words[0]}.log").open("w") as log:
            process = subprocess.Popen(words, cwd=self.tmp, stdout=log, stderr=log)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)

    def kubectl(self, *words, check=True, document=None):
        run = subprocess.run(["kubectl", "--kubeconfig", "config", "--cache-dir", "cache", *words], cwd=self.tmp,
                             text=True, capture_output=True, input=json.dumps(document), timeout=60, check=False)
        self.assertTrue(run.returncode == 0 or not check, run.stderr)
        return run

    def setUp(self):
        super().setUp()
        subprocess.run(["openssl", "genrsa", "-out", self.tmp / "key.pem"], check=True, capture_output=True)
        (self.tmp / "tokens").write_text("trial,admin,1,system:masters\n")
        self.kubectl("config", "set-cluster", "trial", "--server", SERVER, "--certificate-authority", "apiserver.crt")
        self.kubectl("config", "set-credentials", "admin", "--token", "trial")
        self.kubectl("config", "set-context", "trial", "--cluster", "trial", "--user", "admin", "--namespace", "gleaner")
        self.kubectl("config", "use-context", "trial")
        self.serve("etcd", "--unsafe-no-fsync")
        self.serve("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1",
                   "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--cert-dir=.",
                   "--token-auth-file=tokens", "--service-account-key-file=key.pem",
                   "--service-account-signing-key-file=key.pem", f"--service-account-issuer={SERVER}",
                   "--disable-admission-plugins=TaintNodesByCondition")
        wait_until(lambda: self.kubectl("get", "--raw", "/readyz", check=False).returncode == 0, "the API server", 200)
        common = ["--kubeconfig=config", "--leader-elect=false", "--secure-port=0"]
        self.serve("kube-controller-manager", *common, "--controllers=daemonset,serviceaccount")
        self.serve("kube-scheduler", *common)

    def add_node(self, name, labels=None, resources=None):
        self.kubectl("create", "-f", "-", document={
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": {"kubernetes.io/os": "linux", **(labels or {})}},
            "status": {"allocatable": {"cpu": "8", "memory": "16Gi", "pods": "10", **(resources or {})}}})

    def placed(self):
        return sorted((pod["metadata"].get("generateName", ""), pod["spec"].get("nodeName", ""))
                      for pod in json.loads(self.kubectl("get", "pods", "-o", "json").stdout)["items"]
                      if "deletionTimestamp" not in pod["metadata"])

    def test_pods_are_admitted_placed_and_preempted(self):
        self.add_node("plain")
        self.add_node("card", {"nvidia.com/gpu.present": "true"}, {"nvidia.com/gpu": "1"})
        for variant in "kubernetes", "kubernetes-gpu":
            run = self.kubectl("apply", "--validate=strict", "-k", SOURCE / "packaging/fleet" / variant)
            self.assertEqual(run.stderr, "")
        on_cpus = [("gleaner-", "card"), ("gleaner-", "plain")]
        wait_until(lambda: self.placed() == [*on_cpus, ("gleaner-gpu-", "card")], "a pod on each node")
        self.kubectl("create", "-f", "-", document={
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "owner"},
            "spec": {"containers": [{"name": "a", "image": "a", "resources": {"limits": {"nvidia.com/gpu": 1}}}]}})
        wait_until(lambda: self.placed() == [("", ""), *on_cpus], "an ordinary pod to take the card")


if __name__ == "__main__":
    unittest.main()
