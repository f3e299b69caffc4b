"""The environment that keeps Open MPI to shared memory and the loopback interface."""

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
