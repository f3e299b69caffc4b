"""mpiexec, kept to shared memory and the loopback interface."""

import os
import subprocess

SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "PMIX_MCA_ptl_tcp_if_include": "lo",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI keeps what it allocates
}


def mpiexec(laptime, *commands):
    """Each command is a number of processes, their folder, and laptime's arguments."""
    words = []
    for count, folder, *arguments in commands:
        words += [
            ":",
            "-n",
            count,
            "-wdir",
            laptime.folder / folder,
            laptime.program,
            *arguments,
            "--enable-mpi",
        ]
    return subprocess.run(
        ["mpiexec", *map(str, words[1:])],
        env=os.environ | SETTINGS,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=100,
    )
