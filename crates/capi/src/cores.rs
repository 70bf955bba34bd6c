//! The cores that a context's threads may run on.
//!
//! A new thread inherits the cores of the thread that starts it, and OpenMP binds that one to a
//! single core. Linux keeps no set of cores for a process as a whole, so it is put together from
//! what the process had when libamric was loaded and from OpenMP's places, since OpenMP may have been
//! loaded first. Neither reaches beyond what `mpirun` or the batch system gave the rank.

use libc::cpu_set_t;
use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

static AT_LOAD: OnceLock<cpu_set_t> = OnceLock::new();

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn note() {
        if let Some(cores) = of_this_thread() {
            AT_LOAD.get_or_init(|| cores);
        }
    }
    note
};

/// There is no answer on a machine with more cores than a `cpu_set_t` holds.
fn of_this_thread() -> Option<cpu_set_t> {
    // SAFETY: all zeros is the empty set, and the size is its own.
    unsafe {
        let mut cores = std::mem::zeroed();
        (libc::sched_getaffinity(0, size_of::<cpu_set_t>(), &mut cores) == 0).then_some(cores)
    }
}

fn members(cores: &cpu_set_t) -> impl Iterator<Item = usize> {
    // SAFETY: each number is within the set's size.
    (0..libc::CPU_SETSIZE as usize).filter(|&core| unsafe { libc::CPU_ISSET(core, cores) })
}

/// The cores in all of OpenMP's places, if the program has OpenMP.
fn openmp_cores() -> Option<Vec<c_int>> {
    /// # Safety
    /// `F` is the function's type.
    unsafe fn function<F>(name: &CStr) -> Option<F> {
        // SAFETY: the name is a C string, and the type is promised by the caller.
        unsafe {
            let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
            (!address.is_null()).then(|| std::mem::transmute_copy(&address))
        }
    }
    // SAFETY: the types are those of OpenMP 4.5, and each place's cores have room.
    unsafe {
        let places: extern "C" fn() -> c_int = function(c"omp_get_num_places")?;
        let count: extern "C" fn(c_int) -> c_int = function(c"omp_get_place_num_procs")?;
        let list: unsafe extern "C" fn(c_int, *mut c_int) = function(c"omp_get_place_proc_ids")?;
        let cores_in = |place| {
            let mut cores = vec![0; count(place) as usize];
            list(place, cores.as_mut_ptr());
            cores
        };
        Some((0..places()).flat_map(cores_in).collect())
    }
}

/// This thread's own cores, which it gets back when this is dropped.
pub struct Unbound(cpu_set_t);

impl Unbound {
    /// Lets this thread, and so those that it starts, run on all the process's cores.
    pub fn start() -> Option<Self> {
        let own = of_this_thread()?;
        let of_openmp = openmp_cores().into_iter().flatten().map(|core| core as usize);
        let cores = AT_LOAD.get().into_iter().flat_map(members).chain(of_openmp);
        let mut all = own;
        for core in cores.filter(|&core| core < libc::CPU_SETSIZE as usize) {
            // SAFETY: the number is within the set's size.
            unsafe { libc::CPU_SET(core, &mut all) };
        }
        bind(&all);
        Some(Self(own))
    }
}

impl Drop for Unbound {
    fn drop(&mut self) {
        bind(&self.0);
    }
}

/// If the system refuses, the thread stays where it is, which costs only speed.
fn bind(cores: &cpu_set_t) {
    // SAFETY: the size is that of the set.
    unsafe { libc::sched_setaffinity(0, size_of::<cpu_set_t>(), cores) };
}
