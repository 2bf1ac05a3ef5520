"""The tests' forked Python behaves as a new one does."""

import os
import subprocess
import sys

import psutil
from forking import forked_python
from servers import running, wait_until


def test_it_has_the_callers_arguments_folder_environment_streams_and_exit_code(tmp_path):
    code = (
        "import atexit, os, sys; atexit.register(print, 'ended')\n"
        "print(sys.argv, os.getcwd(), os.environ.get('MARK'), input(), __name__)\n"
        "os.environ['MARK'] = 'left over'; sys.exit('failed')"
    )

    def outcome(python, **variables):
        done = subprocess.run(
            [*python, "-c", code, "a b", "é"],
            input=b"typed",
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
        )
        return done.returncode, done.stdout, done.stderr

    assert outcome(forked_python(), MARK="set") == outcome([sys.executable], MARK="set")
    assert outcome(forked_python()) == outcome([sys.executable])


def test_killing_the_caller_kills_the_command():
    code = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"
    with running(*forked_python(), "-c", code, stdout=subprocess.PIPE) as caller:
        command = int(caller.stdout.readline())
    wait_until(lambda: not psutil.pid_exists(command))
