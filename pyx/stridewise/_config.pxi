# Threads, the instruction set and kept memory.

__all__ += ["get_num_threads", "release_memory", "set_num_threads", "show_config"]

cdef extern from "stridewise/api.h" nogil:
    int sw_isa_level
    const char *sw_supported_isa(int level)
    void sw_dispatch_init(int level)
    enum: SW_MAX_THREADS
    void sw_workers_init(size_t stack_bytes)
    void sw_workers_dismiss()
    int sw_count_cpus()
    int sw_openmp_version()
    int sw_get_threads()
    void sw_insist_on_teams(bint insist)
    void sw_memory_init(size_t most_kept, bint huge_pages)
    size_t sw_memory_kept()
    size_t sw_memory_limit()
    void sw_memory_release()

cdef extern from "stridewise/runtime/borrowed.h" nogil:
    void sw_borrow_team(void *parallel, int size)

cdef extern from "stridewise/runtime/simulation.h" nogil:
    ctypedef struct sw_team_costs:
        int64_t round_trip, per_member, wake_call, wake_delay
    ctypedef struct sw_phase:
        int64_t start, end, work, longest_claim, claims, members, woken
    int sw_take_phases(const sw_phase **phases)
    void sw_simulate(const sw_team_costs *costs)
    int64_t sw_simulated_now()
    int64_t sw_time_empty_job(bint waits)

cdef tuple ISA_NAMES = ("baseline", "avx2", "avx512")


def use_isa(name):
    """Caps the instruction set. No call may be running."""
    if name not in ISA_NAMES:
        raise ValueError(f"STRIDEWISE_ISA must be one of {', '.join(ISA_NAMES)}, not {name!r}")
    sw_dispatch_init(ISA_NAMES.index(name))


def insist_on_teams(insist):
    """Lets tests reach the threaded paths with small arrays."""
    sw_insist_on_teams(insist)


def borrow_team(size_t parallel, int size):
    """Runs this thread's calls on its pool in the libgomp whose GOMP_parallel is at that address.

    A size of 0 ends the loan.
    """
    sw_borrow_team(<void *>parallel, size if parallel else 0)


def simulate(costs):
    """Runs teams on simulated cores, at the costs in this dictionary, until it is given None."""
    cdef sw_team_costs given
    if costs is not None:
        given = costs
    sw_simulate(NULL if costs is None else &given)


def take_simulated_phases():
    cdef const sw_phase *phases
    cdef int count = sw_take_phases(&phases)
    return [<sw_phase>phases[i] for i in range(count)]


def simulated_nanoseconds():
    return sw_simulated_now()


def time_empty_job(waits):
    return sw_time_empty_job(waits)


def dismiss_workers():
    """A fork is safe without this, but Python warns of one in a process that has threads."""
    sw_workers_dismiss()


def watch_for_data_loader():
    global may_be_data_loader
    may_be_data_loader = True


use_isa(os.environ.get("STRIDEWISE_ISA") or "avx512")
sw_memory_init(_process.most_kept_bytes(), _process.huge_pages_wanted())
sw_workers_init(_process.worker_stack_bytes())
sw_set_threads(_process.default_threads(sw_count_cpus()))
os.register_at_fork(before=dismiss_workers, after_in_child=watch_for_data_loader)
if "multiprocessing" in sys.modules:
    watch_for_data_loader()


def get_num_threads():
    """The number of threads that a large call from this thread would use.

    >>> sw.get_num_threads() >= 1
    True
    """
    notice_data_loader()
    return sw_get_threads()


def set_num_threads(n):
    """Sets the number of threads, from 1 to 1024, for the whole process.

    >>> before = sw.get_num_threads()
    >>> sw.set_num_threads(1)
    >>> sw.get_num_threads()
    1
    >>> sw.set_num_threads(before)
    """
    n = index(n)
    if not 1 <= n <= SW_MAX_THREADS:
        raise ValueError(f"the number of threads must be 1 to {<int>SW_MAX_THREADS}, not {n}")
    notice_data_loader()
    sw_set_threads(n)


def release_memory():
    """Returns the memory that is kept for reuse to the system.

    >>> sw.release_memory()
    """
    with nogil:
        sw_memory_release()


def config():
    return {
        "instruction set": sw_supported_isa(sw_isa_level).decode(),
        "supported": [name for level, name in enumerate(ISA_NAMES) if sw_supported_isa(level)],
        "openmp": sw_openmp_version(),
        "threads": get_num_threads(),
        "kept bytes": sw_memory_kept(),
        "most kept bytes": sw_memory_limit(),
    }


def show_config():
    """Prints the version, the instruction set, the threads and the memory kept for reuse.

    >>> sw.show_config()  # doctest: +ELLIPSIS
    stridewise ...
    instruction set: ...
    """
    from stridewise import __version__

    now = config()
    print(f"stridewise {__version__}, NumPy {np.__version__}")
    print(f"instruction set: {now['instruction set']} (of {', '.join(now['supported'])})")
    print(f"OpenMP: {now['openmp'] or 'none; built without it, so calls run on one thread'}")
    print(f"threads: {now['threads']}")
    print(f"memory kept for reuse: {now['kept bytes'] >> 20} of {now['most kept bytes'] >> 20} MiB")
