//! The C library's clocks and timed waits, and the two functions that the layer calls.

use crate::stepped::Clock;
use libc::{c_int, c_void, clockid_t, time_t, timespec, timeval};
use std::ffi::CStr;
use std::sync::OnceLock;

const SECOND: i64 = 1_000_000_000;

/// The clocks that tell the time of day or the time since some start, unlike those of processors.
const STEPPED: [clockid_t; 6] = [
    libc::CLOCK_REALTIME,
    libc::CLOCK_REALTIME_COARSE,
    libc::CLOCK_MONOTONIC,
    libc::CLOCK_MONOTONIC_COARSE,
    libc::CLOCK_MONOTONIC_RAW,
    libc::CLOCK_BOOTTIME,
];

/// With how far each of [`STEPPED`] was ahead of the monotonic clock at the start.
static CLOCK: OnceLock<(Clock, [i64; STEPPED.len()])> = OnceLock::new();

fn nanos(time: timespec) -> i64 {
    time.tv_sec.saturating_mul(SECOND).saturating_add(time.tv_nsec)
}

fn timespec(nanos: i64) -> timespec {
    timespec { tv_sec: nanos / SECOND, tv_nsec: nanos % SECOND }
}

/// A system call, since looking the C library's function up may itself read the clock.
unsafe fn real_gettime(id: clockid_t, out: *mut timespec) -> c_int {
    libc::syscall(libc::SYS_clock_gettime, id, out) as c_int
}

fn real(id: clockid_t) -> i64 {
    let mut time = timespec(0);
    unsafe { real_gettime(id, &mut time) };
    nanos(time)
}

fn monotonic() -> i64 {
    real(libc::CLOCK_MONOTONIC)
}

fn cpu() -> i64 {
    real(libc::CLOCK_PROCESS_CPUTIME_ID)
}

fn stepped(id: clockid_t) -> Option<i64> {
    let (clock, offsets) = CLOCK.get()?;
    let offset = offsets[STEPPED.iter().position(|&it| it == id)?];
    Some(clock.read(monotonic(), cpu) + offset)
}

fn time_of_day() -> timespec {
    timespec(stepped(libc::CLOCK_REALTIME).unwrap_or_else(|| real(libc::CLOCK_REALTIME)))
}

#[unsafe(no_mangle)]
extern "C" fn fragsim_start_clock(step_nanos: i64) {
    let now = monotonic();
    CLOCK.get_or_init(|| (Clock::new(step_nanos, now, cpu()), STEPPED.map(|id| real(id) - now)));
}

#[unsafe(no_mangle)]
extern "C" fn fragsim_step_clock() -> bool {
    CLOCK.get().is_some_and(|(clock, _)| clock.end_frame(monotonic(), cpu()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(id: clockid_t, out: *mut timespec) -> c_int {
    let Some(now) = stepped(id) else { return real_gettime(id, out) };
    out.write(timespec(now));
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gettimeofday(out: Option<&mut timeval>, zone: *mut c_void) -> c_int {
    if let Some(out) = out {
        let now = time_of_day();
        *out = timeval { tv_sec: now.tv_sec, tv_usec: now.tv_nsec / 1000 };
    }
    if zone.is_null() { 0 } else { libc::syscall(libc::SYS_gettimeofday, 0usize, zone) as c_int }
}

#[unsafe(no_mangle)]
extern "C" fn time(out: Option<&mut time_t>) -> time_t {
    let seconds = time_of_day().tv_sec;
    if let Some(out) = out {
        *out = seconds;
    }
    seconds
}

/// The real time that lies as far ahead as `deadline` does on the program's clock.
fn real_deadline(deadline: timespec) -> timespec {
    let Some((clock, _)) = CLOCK.get() else { return deadline };
    timespec(nanos(deadline).saturating_add(monotonic() - clock.peek()).max(0))
}

/// The C library's own function.
unsafe fn next(name: &CStr) -> *mut c_void {
    // On x86-64, a plain look-up may find the condition variables from before this version.
    #[cfg(target_env = "gnu")]
    if let found = libc::dlvsym(libc::RTLD_NEXT, name.as_ptr(), c"GLIBC_2.3.2".as_ptr())
        && !found.is_null()
    {
        return found;
    }
    libc::dlsym(libc::RTLD_NEXT, name.as_ptr())
}

/// Each wait is passed on with a real deadline, if `$is_absolute`. A cancelled thread unwinds
/// through it.
macro_rules! timed_waits {
    ($(
        $name:ident($($before:ident: $type:ty),+; deadline $(, $after:ident: $after_type:ty)?)
        if $is_absolute:expr;
    )+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name(
            $($before: $type,)+ deadline: Option<&timespec> $(, $after: $after_type)?
        ) -> c_int {
            type Next =
                unsafe extern "C-unwind" fn($($type,)+ Option<&timespec> $(, $after_type)?) -> c_int;
            static NEXT: OnceLock<Next> = OnceLock::new();
            let name = concat!(stringify!($name), "\0").as_bytes();
            let next = NEXT.get_or_init(|| {
                std::mem::transmute::<*mut c_void, Next>(next(
                    CStr::from_bytes_with_nul_unchecked(name),
                ))
            });
            let deadline = deadline.map(|&it| if $is_absolute { real_deadline(it) } else { it });
            next($($before,)+ deadline.as_ref() $(, $after)?)
        }
    )+};
}

type Object = *mut c_void;

timed_waits! {
    clock_nanosleep(id: clockid_t, flags: c_int; deadline, left: *mut timespec)
        if flags & libc::TIMER_ABSTIME != 0 && STEPPED.contains(&id);
    cnd_timedwait(condition: Object, mutex: Object; deadline) if true;
    pthread_cond_clockwait(condition: Object, mutex: Object, id: clockid_t; deadline) if true;
    pthread_cond_timedwait(condition: Object, mutex: Object; deadline) if true;
    sem_clockwait(semaphore: Object, id: clockid_t; deadline) if true;
    sem_timedwait(semaphore: Object; deadline) if true;
}
