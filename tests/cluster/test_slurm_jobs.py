"""The scripts of jobs/, submitted unchanged to a real Slurm."""

import json
import os
import re
import signal
import time
from pathlib import Path

import h5py
import pytest

from main_job import OPTIONS, assert_as_from_one_rank, write_field
from support import MPIEXEC, PROGRAM, SOURCE_DIR, run, smooth

pytestmark = pytest.mark.skipif(
    "WC_ISOLATED" not in os.environ or "SLURM_CONF" not in os.environ, reason="run this within with-slurm.sh"
)

PMI = os.environ.get("SLURM_MPI_TYPE", "pmix")


def wait_until(condition):
    """The limit only ends a hang. It is below Slurm's KillWait, so a job must end by itself."""
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Job:
    def __init__(self, folder, script, *arguments, sbatch=()):
        command = (
            "sbatch",
            "--parsable",
            "--account=science",
            *sbatch,
            SOURCE_DIR / "jobs" / script,
            *arguments,
        )
        self.id = run(*command, cwd=folder, env={"WAVECOMPRESS": str(PROGRAM)}).stdout.strip()
        self.folder = folder

    def wait(self):
        """Returns the final states of the job's tasks, sooner than sbatch --wait would."""
        wait_until(lambda: not run("squeue", "--noheader", "--jobs", self.id).stdout)
        return set(
            run("squeue", "--noheader", "--states=all", "--format=%T", "--jobs", self.id).stdout.split()
        )

    @property
    def log(self):
        return b"".join(log.read_bytes() for log in self.folder.glob(f"*-{self.id}[-.]*log")).decode()

    def assert_completes(self):
        assert self.wait() == {"COMPLETED"}, self.log


def test_64_ranks_with_a_gpu_each(tmp_path, path):
    job = Job(tmp_path, "compress-gpu.sbatch", write_field(path), *OPTIONS, "--device", "auto")
    job.assert_completes()
    assert_as_from_one_rank(path, tmp_path / "field.wc.h5")
    assert re.findall(r"rank +(\d+): node node(\d), [CG]PU", job.log) == [
        (str(rank), str(1 + rank // 32)) for rank in range(64)
    ]
    assert not re.search("[\x1b\r]", job.log)


def test_cpu_job_and_verification(tmp_path, path):
    compressed, other = tmp_path / "field.wc.h5", write_field(tmp_path / "other.h5", seed=1)
    job = Job(tmp_path, "compress-cpu.sbatch", write_field(path), *OPTIONS)
    afterwards = [f"--dependency=afterok:{job.id}"]
    # This puts 15 ranks on one node and 1 on the other, which PMIx's default store often does not survive.
    matching = Job(tmp_path, "verify.sbatch", path, compressed, sbatch=[*afterwards, "--nodes=2"])
    mismatched = Job(tmp_path, "verify.sbatch", other, compressed, sbatch=[*afterwards, "--ntasks=2"])
    job.assert_completes()
    assert job.log.count("4 threads\n") == 16
    assert_as_from_one_rank(path, compressed)
    matching.assert_completes()
    assert mismatched.wait() == {"FAILED"}


@pytest.mark.usefixtures("stopped_jobs")
def test_array_skips_what_is_up_to_date_and_goes_on_past_a_bad_file(tmp_path):
    inputs, outputs = tmp_path / "time steps", tmp_path / "small"
    inputs.mkdir()
    steps = [write_field(inputs / f"step {step}.h5", (32, 32, 32), step) for step in range(4)]
    late = inputs / "step 1b.h5"
    late.write_text("still being written")

    first = Job(tmp_path, "compress-array.sbatch", inputs, outputs, *OPTIONS, sbatch=["--array=0"])
    assert first.wait() == {"FAILED"}
    done = {output: output.stat().st_mtime_ns for output in outputs.iterdir()}
    assert set(done) == {outputs / f"{step.stem}.wc.h5" for step in steps}

    steps.append(write_field(late, (32, 32, 32), 9))
    write_field(steps[0], (32, 32, 32), 7)
    del done[outputs / f"{steps[0].stem}.wc.h5"]
    second = Job(tmp_path, "compress-array.sbatch", inputs, outputs, *OPTIONS)
    second.assert_completes()
    assert second.log.count("Skipping") == 3
    assert done == {output: output.stat().st_mtime_ns for output in done}
    for step in steps:
        assert_as_from_one_rank(step, outputs / f"{step.stem}.wc.h5")


def test_an_array_with_gaps_and_a_gpu_job_without_gpus_fail(tmp_path, path):
    array = Job(tmp_path, "compress-array.sbatch", tmp_path, tmp_path, sbatch=["--array=0,2"])
    gpus = Job(tmp_path, "compress-gpu.sbatch", write_field(path), sbatch=["--nodes=2", "--ntasks=2"])
    assert array.wait() == gpus.wait() == {"FAILED"}
    assert "unbroken range" in array.log
    assert "no usable GPU" in gpus.log


def test_mpirun_finds_the_nodes_and_the_budget_follows_the_grant(tmp_path, path):
    job = (
        "salloc",
        "--nodes=2",
        "--ntasks=2",
        "--mem=300M",
        MPIEXEC,
        PROGRAM,
        write_field(path),
        *OPTIONS,
        "--json",
    )
    placements = json.loads(run(*job).stdout)["placements"]
    assert [(rank["node"], rank["memory"] >> 20) for rank in placements] == [("node1", 150), ("node2", 150)]
    assert_as_from_one_rank(path, tmp_path / "field.wc.h5")


def test_steps_without_pmi(tmp_path, path):
    def step(tasks, *command, status=0):
        return run("srun", "--mpi=none", f"--ntasks={tasks}", *command, cwd=tmp_path, status=status)

    write_field(path, (32, 32, 32))
    assert f"srun --mpi={PMI}" in step(4, PROGRAM, path, *OPTIONS, status=1).stderr
    assert list(tmp_path.iterdir()) == [path]
    step(1, PROGRAM, path, *OPTIONS)
    step(2, "sh", "-c", '"$@" -o "task$SLURM_PROCID.h5"; exit', "sh", PROGRAM, path, *OPTIONS)
    for output in "field.wc.h5", "task0.h5", "task1.h5":
        assert_as_from_one_rank(path, tmp_path / output)


def write_long_field(path):
    """16 GiB that take no room: every slab of a virtual dataset is the same small one."""
    slab = smooth((64, 256, 256))
    with h5py.File(path.with_name("slab.h5"), "w") as file:
        source = h5py.VirtualSource(file.create_dataset("slab", data=slab))
    layout = h5py.VirtualLayout((1000, *slab.shape), "f4")
    for index in range(1000):
        layout[index] = source
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("field", layout)
    return path


def send_term_as_at_the_time_limit(job):
    run("scancel", job.id)


def kill_the_rank_on_the_second_node(job):
    listing = run(Path(__file__).with_name("remote-shell.sh"), "node2", "scontrol", "listpids", job.id)
    pids = [int(line.split()[0]) for line in listing.stdout.splitlines()[1:]]
    ranks = [pid for pid in pids if pid > 0 and Path(f"/proc/{pid}/comm").read_text() == "wavecompress\n"]
    os.kill(max(ranks), signal.SIGKILL)


@pytest.fixture(scope="module")
def stopped_jobs(tmp_path_factory):
    """The ranks that outlive a killed one take ten seconds to give up, so other tests run meanwhile."""
    folder = tmp_path_factory.mktemp("stopped")
    field, jobs = write_long_field(folder / "field.h5"), {}
    for stop in send_term_as_at_the_time_limit, kill_the_rank_on_the_second_node:
        output = folder / stop.__name__ / "field.wc.h5"
        output.parent.mkdir()
        arguments = (field, "-o", output, "--abs", 0.01, "--memory", "256M", "--device", "cpu")
        jobs[output] = Job(folder, "compress-gpu.sbatch", *arguments, sbatch=["--nodes=2", "--ntasks=3"])
        wait_until(lambda written=output.parent: any(written.iterdir()))
        stop(jobs[output])
    return jobs


def test_stopped_jobs_end_and_leave_no_output(stopped_jobs):
    for output, job in stopped_jobs.items():
        assert job.wait() in ({"CANCELLED"}, {"FAILED"})
        assert not output.exists()
